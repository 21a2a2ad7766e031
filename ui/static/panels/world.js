/** @import { Context, Panel } from "../main.js" */
import { context2D, find, html, onTap, setText } from "../dom.js";
import { drawSurroundings } from "../view/surroundings.js";
import { TrackScene } from "../view/track-scene.js";

/** More pixels than this cost a phone time that steering needs, and look no better. */
const MAX_PIXEL_RATIO = 2;

/**
 * The view from above: the track in the simulator, and what the car senses otherwise.
 * @param {Context} context
 * @returns {Panel}
 */
export function world({ car }) {
  const element = html`
    <div class="world">
      <canvas id="view" role="img" aria-label="The car, seen from above"></canvas>
      <div class="tools" hidden>
        <button type="button" id="camera">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5"/></svg>
          <span></span>
        </button>
        <button type="button" id="reset">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M4 4v6h6M4.5 10a8 8 0 1 1 .5 6"/></svg>
          <span>Put back</span>
        </button>
      </div>
    </div>`;
  const canvas = /** @type {HTMLCanvasElement} */ (find(element, "canvas"));
  const pen = context2D(canvas);
  let size = { width: 0, height: 0 };
  new ResizeObserver(([{ contentRect }]) => {
    size = contentRect;
  }).observe(element);

  // The follow camera turns the whole picture, which makes some people ill.
  let follow = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  onTap(find(element, "#camera"), () => {
    follow = !follow;
  });
  onTap(find(element, "#reset"), () => car.ask("put the car back", "sim.reset"));

  /** @type {TrackScene | undefined} */
  let scene;
  function currentScene() {
    if (scene?.track !== car.track) scene = car.track && new TrackScene(car, car.track);
    return scene;
  }
  car.link.on("sim.truth", (truth) => currentScene()?.record(truth));

  return {
    element,
    update() {
      find(element, ".tools").hidden = !car.track;
      setText(find(element, "#camera span"), follow ? "Whole track" : "Follow car");
      element.classList.toggle("stale", !car.state.fresh);
    },
    animate(seconds) {
      if (!size.width || !size.height || !car.info) return;
      const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
      const [width, height] = [Math.round(size.width * ratio), Math.round(size.height * ratio)];
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      pen.setTransform(ratio, 0, 0, ratio, 0, 0);
      pen.clearRect(0, 0, size.width, size.height);
      if (car.track) currentScene()?.draw(pen, size, follow, seconds);
      else drawSurroundings(pen, size, car);
    },
  };
}
