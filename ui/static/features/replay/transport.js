/** @import { Panel } from "../../main.js" */
/** @import { Playback } from "./playback.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { clock } from "./playback.js";

/** Seconds that each key moves by. @type {Record<string, number>} */
const SKIPS = { ArrowLeft: -5, ArrowRight: 5, ",": -0.05, ".": 0.05 };

/**
 * Pause, seek and speed.
 * @param {Playback} playback
 * @returns {Panel}
 */
export function transport(playback) {
  const element = html`
    <div class="transport">
      <button type="button" id="replay-play"></button>
      <input type="range" id="replay-seek" min="0" max="0" step="any" aria-label="Time in the recording">
      <span id="replay-time"></span>
      <select id="replay-speed" aria-label="Speed">
        <option value="0.1">0.1×</option>
        <option value="0.25">0.25×</option>
        <option value="0.5">0.5×</option>
        <option value="1">1×</option>
        <option value="2">2×</option>
        <option value="4">4×</option>
        <option value="8">8×</option>
        <option value="16">16×</option>
      </select>
    </div>`;
  const play = find(element, "button");
  const seek = /** @type {HTMLInputElement} */ (find(element, "input"));
  const speed = /** @type {HTMLSelectElement} */ (find(element, "select"));
  onTap(play, () => playback.toggle());
  seek.addEventListener("input", () => playback.change({ seconds: seek.valueAsNumber }));
  speed.addEventListener("change", () => playback.change({ speed: Number(speed.value) }));
  addEventListener("keydown", (event) => {
    if (!playback.status || event.target === speed || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in SKIPS) playback.skip(SKIPS[event.key]);
    else if (event.key === " " && !(event.target instanceof HTMLButtonElement)) playback.toggle();
    else return;
    event.preventDefault();
  });

  return {
    element,
    update() {
      const { status } = playback;
      element.inert = !status;
      setText(play, status?.playing ? "Pause" : "Play");
      if (!status) return;
      seek.max = String(status.length);
      // A slider that is being dragged stays under the finger.
      if (!seek.matches(":active")) seek.valueAsNumber = status.seconds;
      seek.setAttribute("aria-valuetext", clock(status.seconds));
      if (speed.value !== String(status.speed) && document.activeElement !== speed) speed.value = String(status.speed);
      setText(find(element, "span"), `${clock(status.seconds)} / ${clock(status.length)}`);
    },
  };
}
