/** @import { Context, Panel } from "../main.js" */
import { find, html, setText } from "../dom.js";

/**
 * Lap times and collisions, in the simulator.
 * @param {Context} context
 * @returns {Panel}
 */
export function laps({ car }) {
  const element = html`
    <dl class="laps card" hidden>
      <div class="current"><dt id="lap"></dt><dd id="lap-time"></dd></div>
      <div><dt>Last</dt><dd id="last-time"></dd></div>
      <div><dt>Best</dt><dd id="best-time"></dd></div>
      <div><dt>Hits</dt><dd id="collisions"></dd></div>
    </dl>`;
  return {
    element,
    update() {
      const truth = car.track && car.truth.last;
      element.hidden = !truth;
      if (!truth) return;
      setText(find(element, "#lap"), `Lap ${truth.laps + 1}`);
      setText(find(element, "#lap-time"), truth.lap_seconds.toFixed(1));
      setText(find(element, "#last-time"), lapTime(truth.last_seconds));
      setText(find(element, "#best-time"), lapTime(truth.best_seconds));
      setText(find(element, "#collisions"), String(truth.collisions));
      element.classList.toggle("record", truth.best_seconds > 0 && truth.last_seconds === truth.best_seconds);
    },
  };
}

/** @param {number} seconds */
function lapTime(seconds) {
  return seconds > 0 ? seconds.toFixed(2) : "–";
}
