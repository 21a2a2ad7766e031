/** @import { Board, SensorState } from "../../car/messages.js" */
/** @import { Context, Panel } from "../../main.js" */
import { context2D, find, html, setText } from "../../dom.js";
import { drawSurroundings } from "../../view/surroundings.js";

/** @type {Record<string, string>} */
export const SENSOR_NAMES = {
  lidar: "Lidar",
  camera: "Camera",
  sonar: "Sonar",
  encoder: "Encoder",
  imu: "Gyro",
  battery: "Battery monitor",
};

/** @typedef {{name: string, text: string, tone: string}} Row */

/**
 * Makes a list show these rows, and keeps the elements that it has.
 * @param {HTMLElement} list
 * @param {Row[]} rows
 */
function fill(list, rows) {
  while (list.children.length > rows.length) list.lastElementChild?.remove();
  for (const [index, { name, text, tone }] of rows.entries()) {
    const row = list.children[index] ?? list.appendChild(html`<li><b></b> <span></span></li>`);
    row.setAttribute("data-tone", tone);
    setText(find(row, "b"), name);
    setText(find(row, "span"), text);
  }
}

/**
 * Each sensor's condition and latest reading, and the Pi's own.
 * @param {Context} context
 * @returns {Panel}
 */
export function sensorList({ car }) {
  const element = html`
    <div class="setting">
      <h2>Sensors</h2>
      <p>This car has none yet. Add them by calibrating, under Setup.</p>
      <ul id="sensor-list" class="readings"></ul>
    </div>`;
  return {
    element,
    update() {
      const states = car.sensors.last?.sensors;
      find(element, "p").hidden = states?.length !== 0;
      const board = car.board.last ? [boardRow(car.board.last)] : [];
      fill(find(element, "ul"), [...(states ?? []).map(sensorRow), ...board]);
      element.classList.toggle("out-of-date", !car.state.fresh);
    },
  };
}

/** @param {SensorState} state */
function sensorRow({ sensor, condition, problem, reading }) {
  const text = { working: reading, failed: problem, starting: "starting…", idle: "off while nobody watches" };
  return { name: SENSOR_NAMES[sensor] ?? sensor, text: text[condition], tone: condition };
}

/** @param {Board} board */
function boardRow({ celsius, under_voltage, sags }) {
  const past = sags ? `under-voltage ${sags === 1 ? "once" : `${sags} times`} since it started` : "supply good";
  const text = [celsius && `${Math.round(celsius)} °C`, under_voltage ? "under-voltage now" : past];
  return { name: "Pi", text: text.filter(Boolean).join(", "), tone: under_voltage ? "failed" : "working" };
}

/**
 * The safeguards that this car goes without.
 * @param {Context} context
 * @returns {Panel}
 */
export function protections({ car }) {
  const element = html`
    <div class="setting" hidden>
      <h2>Protections that this car lacks</h2>
      <ul id="lacks" class="readings"></ul>
    </div>`;
  return {
    element,
    update() {
      const lacks = car.sensors.last?.lacks ?? [];
      element.hidden = lacks.length === 0;
      fill(
        find(element, "ul"),
        lacks.map(({ name, reason }) => ({ name: `No ${name}:`, text: reason, tone: "lacking" })),
      );
    },
  };
}

/**
 * What the lidar and the sonar see, whatever the stage shows.
 * @param {Context} context
 * @returns {Panel}
 */
export function radar({ car }) {
  const element = html`
    <div class="setting" hidden>
      <h2>Around the car</h2>
      <canvas id="radar" width="640" height="480" role="img" aria-label="What the lidar and the sonar see"></canvas>
    </div>`;
  const pen = context2D(/** @type {HTMLCanvasElement} */ (find(element, "canvas")));
  const size = { width: pen.canvas.width / 2, height: pen.canvas.height / 2 };
  pen.scale(2, 2);
  return {
    element,
    update() {
      element.hidden = !car.has("lidar") && !car.has("sonar");
      if (element.closest("[hidden]")) return;
      pen.clearRect(0, 0, size.width, size.height);
      drawSurroundings(pen, size, car);
    },
  };
}
