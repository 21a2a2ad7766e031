/** @import { Panel } from "../../main.js" */
/** @import { Archive } from "./archive.js" */
import { Latest } from "../../car/car.js";
import { find, html, mirror, setText } from "../../dom.js";

const SHOWN = 12;
const STALE_MS = 3000;

/**
 * The latest laps, newest first.
 * @param {Archive} archive
 * @returns {Panel}
 */
export function lapTimes({ car }) {
  const element = html`
    <div class="setting" id="lap-times">
      <h2>Lap times</h2>
      <p></p>
      <ul aria-label="Lap times"></ul>
    </div>`;
  /** @type {Latest<{laps: number, lap_seconds: number, best_seconds: number, times: number[] | null}>} */
  const latest = new Latest(car.bulk, "record.laps");
  const lap = () => html`<li><span class="caption"></span> <b></b></li>`;

  return {
    element,
    update() {
      const timed = latest.age < STALE_MS ? latest.last : undefined;
      const { laps = 0, lap_seconds = 0, best_seconds = 0 } = timed ?? {};
      const times = (timed?.times ?? []).slice(-SHOWN).reverse();
      const best = best_seconds > 0 ? ` The best took ${best_seconds.toFixed(2)} s.` : "";
      const hint = car.track ? "Drive a lap to time it." : "Laps are timed while a pilot finds the car on a map.";
      setText(find(element, "p"), timed ? `Lap ${laps + 1}: ${lap_seconds.toFixed(1)} s.${best}` : hint);
      mirror(find(element, "ul"), Object.keys(times), lap, (item, key) => {
        const back = Number(key);
        setText(find(item, "span"), `Lap ${laps - back}`);
        setText(find(item, "b"), times[back].toFixed(2));
        item.classList.toggle("best", times[back] === best_seconds);
      });
    },
  };
}
