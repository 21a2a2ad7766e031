/** @import { Car } from "../../car/car.js" */
/** @import { Atlas, Pose } from "./atlas.js" */
import { context2D, find, html, onTap } from "../../dom.js";
import { drawMap } from "./drawing.js";
import { Viewport } from "./viewport.js";

const MAX_PIXEL_RATIO = 2;
/** A shorter drag says too little about the heading. */
const MIN_DRAG_PIXELS = 12;

/** The drawing of a map, which can be zoomed, dragged about, and shown where the car is. */
export class Chart {
  element = html`
    <div class="chart">
      <canvas id="map-view" role="img" aria-label="The map, with the car and its line"></canvas>
      <div class="zoom">
        <button type="button" class="icon" id="map-in" aria-label="Zoom in">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M5 12h14M12 5v14"/></svg>
        </button>
        <button type="button" class="icon" id="map-out" aria-label="Zoom out">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M5 12h14"/></svg>
        </button>
      </div>
    </div>`;
  /** Whether the next drag places the car. */
  placing = false;
  viewport = new Viewport();

  #car;
  #atlas;
  #canvas = /** @type {HTMLCanvasElement} */ (find(this.element, "canvas"));
  /** @type {{first: PointerEvent, last: PointerEvent, pose?: Pose} | undefined} */
  #drag;

  /**
   * @param {Car} car
   * @param {Atlas} atlas
   */
  constructor(car, atlas) {
    this.#car = car;
    this.#atlas = atlas;
    const canvas = this.#canvas;
    new ResizeObserver(([{ contentRect }]) => {
      Object.assign(this.viewport, { width: contentRect.width, height: contentRect.height });
    }).observe(this.element);
    onTap(find(this.element, "#map-in"), () => this.viewport.zoomBy(2));
    onTap(find(this.element, "#map-out"), () => this.viewport.zoomBy(0.5));
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag ??= { first: event, last: event };
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => {
      this.#drag = undefined;
    });
  }

  draw() {
    const { width, height } = this.viewport;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (this.#canvas.width !== size.width || this.#canvas.height !== size.height) Object.assign(this.#canvas, size);
    const pen = context2D(this.#canvas);
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const { picture, line, status, pose } = this.#atlas;
    if (!picture.value || !width || !height) return;
    drawMap(pen, this.viewport, {
      picture: picture.value,
      line: status?.making ? undefined : line.value,
      pose: this.#drag?.pose ?? pose,
      scan: this.#car.scan.fresh,
    });
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const drag = this.#drag;
    const picture = this.#atlas.picture.value;
    if (!picture || drag?.first.pointerId !== event.pointerId) return;
    const { first, last } = drag;
    drag.last = event;
    if (!this.placing) return this.viewport.panBy(picture, event.clientX - last.clientX, event.clientY - last.clientY);
    if (Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < MIN_DRAG_PIXELS) return;
    const { left, top } = this.#canvas.getBoundingClientRect();
    const toWorld = this.viewport.fromWorld(picture).inverse();
    const [from, to] = [first, event].map((at) =>
      toWorld.transformPoint({ x: at.clientX - left, y: at.clientY - top }),
    );
    drag.pose = { x: from.x, y: from.y, yaw: Math.atan2(to.y - from.y, to.x - from.x) };
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (this.#drag?.first.pointerId !== event.pointerId) return;
    const { pose } = this.#drag;
    this.#drag = undefined;
    if (!pose || !this.placing) return;
    this.placing = false;
    this.#car.ask("place the car", "map.place", pose);
  }
}
