/** @import { Context, Panel } from "../../main.js" */
/** @import { Playback } from "./playback.js" */
import { find, html, setText } from "../../dom.js";
import { Atlas } from "../mapping/atlas.js";
import { Chart } from "../mapping/chart.js";

/**
 * Which recording this is, and the keys that play it.
 * @param {Playback} playback
 * @returns {Panel}
 */
export function about(playback) {
  const element = html`
    <div class="setting">
      <h2 id="replay-file">Recording</h2>
      <p id="replay-recorded"></p>
      <p><kbd>Space</kbd> plays and pauses.</p>
      <p><kbd>←</kbd><kbd>→</kbd> move by five seconds.</p>
      <p><kbd>,</kbd><kbd>.</kbd> move by a twentieth of a second.</p>
    </div>`;
  return {
    element,
    update() {
      const { status } = playback;
      if (!status) return;
      setText(find(element, "h2"), status.file);
      setText(find(element, "p"), status.recorded && `Recorded on ${new Date(status.recorded).toLocaleString()}.`);
    },
  };
}

/**
 * The map that the car had, and where it believed that it was.
 * @param {Context} context
 * @returns {Panel}
 */
export function recordedMap({ car }) {
  const element = html`
    <div class="mapping">
      <div class="map-controls"><p id="map-note"></p></div>
    </div>`;
  const atlas = new Atlas(car);
  const chart = new Chart(car, atlas);
  element.prepend(chart.element);
  const inView = () => chart.viewport.width > 0;
  return {
    element,
    update() {
      if (inView()) atlas.refresh();
      const none = "No map was recorded. carctl map makes one from the lidar's scans.";
      setText(find(element, "#map-note"), atlas.picture.value ? "The map that the car had at this moment." : none);
    },
    animate() {
      if (inView()) chart.draw();
    },
  };
}
