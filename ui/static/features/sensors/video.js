/** @import { Context, Panel } from "../../main.js" */
import { context2D, find, html, onTap, setText } from "../../dom.js";
import { Feed } from "./feed.js";

/** Steering by an older picture than this is guesswork. */
const STALE_MS = 400;
/** The side of the square of pixels whose colour a tap gives. */
const PATCH = 3;

/** Whether the video fills the stage, once someone has chosen. @type {boolean | undefined} */
let chosenLarge;

/** Lets the video fill the stage, so that a thin line can be tapped. */
export function enlargeVideo() {
  chosenLarge = true;
}

/**
 * The camera's newest picture, with its age. A tap on it fires "video-tap" on the document,
 * with the detail `{x, y, color}`: shares of its width and height, and red, green and blue.
 * @param {Context} context
 * @returns {Panel}
 */
export function video({ car }) {
  const element = html`
    <div class="video" hidden>
      <canvas id="video" width="4" height="3" role="img" aria-label="The camera's view"></canvas>
      <p id="video-age"></p>
      <button type="button" id="video-size" class="icon" aria-label="Large video">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path class="when-small" d="M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6"/>
          <path class="when-large" d="M20 10h-6V4M14 10l6-6M4 14h6v6M10 14l-6 6"/>
        </svg>
      </button>
    </div>`;
  const canvas = /** @type {HTMLCanvasElement} */ (find(element, "canvas"));
  const pen = context2D(canvas);
  const sizeButton = find(element, "button");

  /** @type {number | undefined} */
  let shownTick;
  const feed = new Feed(({ tick, bitmap }) => {
    const { width, height } = bitmap;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.drawImage(bitmap, 0, 0);
    shownTick = tick;
  });
  car.addEventListener("lost", () => {
    shownTick = undefined; // The car may come back with another clock.
  });

  const large = () => chosenLarge ?? !(car.track || car.has("lidar"));
  onTap(sizeButton, () => {
    chosenLarge = !large();
  });
  canvas.addEventListener("pointerup", (event) => {
    const detail = shownTick !== undefined && tapped(pen, event);
    if (detail) document.dispatchEvent(new CustomEvent("video-tap", { detail }));
  });

  return {
    element,
    update() {
      element.hidden = !car.has("camera");
      feed.keep(!element.hidden && !document.hidden && car.link.open);
      find(document, '[data-slot="stage"]').classList.toggle("large-video", !element.hidden && large());
      sizeButton.setAttribute("aria-pressed", String(large()));

      // The car's clock is known to within the time that its state took to get here.
      const now = car.state.last && car.state.last.tick + car.state.age + (car.link.delay ?? 0) / 2;
      const age = now === undefined || shownTick === undefined ? Infinity : Math.max(0, now - shownTick);
      element.classList.toggle("old", age > STALE_MS);
      setText(find(element, "p"), describeAge(age));
    },
  };
}

/** @param {number} ms */
function describeAge(ms) {
  if (ms === Infinity) return "No picture";
  return ms < 1000 ? `${Math.round(ms / 10) * 10} ms old` : `${Math.floor(ms / 1000)} s old`;
}

/**
 * Finds the place in the picture, which is fitted into the middle of its canvas.
 * @param {CanvasRenderingContext2D} pen
 * @param {PointerEvent} event
 */
function tapped(pen, { offsetX, offsetY }) {
  const { width, height, clientWidth, clientHeight } = pen.canvas;
  const scale = Math.min(clientWidth / width, clientHeight / height);
  const x = 0.5 + (offsetX - clientWidth / 2) / scale / width;
  const y = 0.5 + (offsetY - clientHeight / 2) / scale / height;
  if (x < 0 || x > 1 || y < 0 || y > 1) return;
  /** @type {(share: number, pixels: number) => number} */
  const corner = (share, pixels) => Math.max(0, Math.min(Math.round(share * pixels - PATCH / 2), pixels - PATCH));
  const { data } = pen.getImageData(corner(x, width), corner(y, height), PATCH, PATCH);
  /** @param {number} channel */
  const mean = (channel) => data.reduce((sum, value, i) => (i % 4 === channel ? sum + value : sum), 0) / PATCH ** 2;
  return { x, y, color: [0, 1, 2].map(mean).map(Math.round) };
}
