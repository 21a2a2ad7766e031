/** @import { Context, Panel } from "../../main.js" */
import { Latest } from "../../car/car.js";
import { find, html, onTap, setText } from "../../dom.js";
import { openTab } from "../../panels/tabs.js";
import { enlargeVideo } from "../sensors/video.js";

const WATCH_MS = 1000;
const SIGHTING_MS = 1500;

/** Only while picking does a tap on the video change the colour, so that a stray touch cannot. */
let picking = false;
/** The line pilot's colour. @type {{red: number, green: number, blue: number} | undefined} */
let colour;

/** @param {HTMLElement} swatch */
function paint(swatch) {
  if (!colour) return;
  const text = `rgb(${colour.red}, ${colour.green}, ${colour.blue})`;
  swatch.style.backgroundColor = text;
  swatch.setAttribute("aria-label", `The line's colour, ${text}`);
}

/**
 * The line's colour in the settings.
 * @param {Context} context
 * @returns {Panel}
 */
export function colourSetting({ car }) {
  const element = html`
    <div class="setting">
      <h2>Line colour</h2>
      <p>The line pilot follows tape or paint of this colour.</p>
      <div class="line-row">
        <span class="line-swatch" role="img" aria-label="The line's colour"></span>
        <button type="button" id="line-pick">Pick it in the video</button>
      </div>
    </div>`;
  onTap(find(element, "#line-pick"), () => {
    picking = true;
    enlargeVideo();
    find(document, '[aria-controls="drawer"]').click();
  });

  car.link.on("pilot.status", ({ name, values }) => {
    if (name === "line") colour = { red: values.red, green: values.green, blue: values.blue };
  });

  return {
    element,
    update() {
      element.hidden = !car.has("camera") || !colour;
      paint(find(element, ".line-swatch"));
    },
  };
}

/**
 * Takes taps on the video, and shows what the pilot makes of the colour.
 * @param {Context} context
 * @returns {Panel}
 */
export function colourPicker({ car }) {
  const element = html`
    <div class="line-picker" hidden>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true"><polyline/></svg>
      <span class="line-swatch" role="img" aria-label="The line's colour"></span>
      <p><b>Tap the line</b><output id="line-seen"></output></p>
      <button type="button" id="line-keep">Keep</button>
      <button type="button" id="line-done">Done</button>
    </div>`;
  /** @type {Latest<{points: [number, number][], metres: number}>} */
  const seen = new Latest(car.link, "line.seen");
  const watch = () => picking && car.link.send("line.watch", {});
  setInterval(watch, WATCH_MS);

  document.addEventListener("video-tap", (event) => {
    if (!picking) return;
    const [red, green, blue] = /** @type {CustomEvent} */ (event).detail.color;
    car.ask("set the colour", "pilot.tune.line", { values: { red, green, blue } });
  });

  function finish() {
    picking = false;
    openTab("pilots");
  }
  onTap(find(element, "#line-done"), finish);
  onTap(find(element, "#line-keep"), async () => {
    if (await car.ask("keep the colour", "pilot.tune.line", { values: colour, save: true })) finish();
  });

  return {
    element,
    update() {
      if (element.hidden) watch();
      element.hidden = !picking;
      if (!picking) return;
      paint(find(element, ".line-swatch"));
      find(element, "#line-keep").hidden = car.info?.simulated ?? true;
      const sighting = seen.age < SIGHTING_MS ? seen.last : undefined;
      element.querySelector("polyline")?.setAttribute("points", sighting?.points.join(" ") ?? "");
      const found = sighting?.points.length ? `Sees ${sighting.metres.toFixed(1)} m of it` : "Sees no line";
      setText(find(element, "output"), sighting ? found : "Waiting for the camera");
    },
  };
}
