/** @import { Context, Panel } from "../../main.js" */
import { Latest } from "../../car/car.js";
import { find, html, onTap, setText } from "../../dom.js";
import { HeldThrottle } from "./hold.js";

/**
 * @typedef {object} Curve
 * @property {"idle" | "placing" | "running" | "coasting" | "done"} phase
 * @property {string} sensor
 * @property {number} throttle
 * @property {string} prompt
 * @property {string} note
 * @property {string[]} actions
 * @property {[number, number][]} points
 * @property {number} lag
 * @property {number} coasting
 */

/** The car repeats its status twice a second. An older one names no throttle. */
const STATUS_MS = 1200;
const DISARM_MS = 1000;

/**
 * The guided drive that measures the car's speed at each throttle.
 * @param {Context} context
 * @returns {Panel}
 */
export function speedCurve({ car, driver }) {
  const element = html`
    <div class="setting" id="curve">
      <h2>Speed curve</h2>
      <button type="button" id="curve-hold"></button>
      <p id="curve-prompt" aria-live="polite"></p>
      <p id="curve-note" aria-live="polite"></p>
      <label>Metres between two marks <input id="curve-metres" inputmode="decimal" autocomplete="off"></label>
      <div class="line-row">
        <button type="button" data-act="begin">Measure</button>
        <button type="button" data-act="ready">It is at the mark</button>
        <button type="button" data-act="save">Save</button>
        <button type="button" data-act="still">It does not move</button>
        <button type="button" data-act="back">Redo last step</button>
        <button type="button" data-act="finish">Finish here</button>
        <button type="button" data-act="cancel">Cancel</button>
      </div>
      <table>
        <thead><tr><th scope="col">Throttle</th><th scope="col">Speed</th></tr></thead>
        <tbody></tbody>
      </table>
      <p id="curve-figures"></p>
    </div>`;
  /** @type {Latest<Curve>} */
  const status = new Latest(car.link, "curve.status");
  const button = find(element, "#curve-hold");
  const metres = /** @type {HTMLInputElement} */ (find(element, "input"));
  const throttle = () => (driver.seated && status.age < STATUS_MS ? (status.last?.throttle ?? 0) : 0);
  const hold = new HeldThrottle(button, throttle, () => driver.changed());
  driver.add(hold);

  /** What came of this page's last request, where the car's status does not say. */
  let outcome = "";

  /** @param {string | undefined} action */
  async function act(action) {
    const distance = action === "begin" ? Number(metres.value.replace(",", ".").replace(/m\s*$/i, "")) : 0;
    outcome = Number.isFinite(distance) ? "" : "Give the distance as a number of metres, such as 10.";
    if (outcome) return;
    if (action === "save" && driver.seated) await disarm();
    if (!(await car.ask(action === "save" ? "save" : "do that", "curve.act", { action, metres: distance }))) return;
    if (action === "save") outcome = "Saved. The car now goes by this curve.";
    if (action === "begin") element.scrollIntoView();
  }

  async function disarm() {
    driver.stop("the speed curve was saved");
    const deadline = performance.now() + DISARM_MS;
    while (driver.seated && performance.now() < deadline) await new Promise((wake) => setTimeout(wake, 20));
  }

  const actions = /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[data-act]")]);
  for (const choice of actions) onTap(choice, () => act(choice.dataset.act));

  /** @type {Curve | undefined} */
  let shown;

  /** @param {Curve} curve */
  function show(curve) {
    shown = curve;
    for (const choice of actions) choice.hidden = !curve.actions.includes(choice.dataset.act ?? "");
    button.hidden = curve.phase === "idle" || curve.phase === "done";
    setText(find(element, "#curve-prompt"), curve.prompt);
    find(element, "label").hidden = curve.phase !== "idle";
    metres.placeholder = curve.sensor ? `none: use the ${curve.sensor}` : "such as 10";
    find(element, "table").hidden = curve.points.length === 0;
    find(element, "tbody").replaceChildren(...curve.points.map(row));
    const figures = [curve.lag && `Lag ${curve.lag} s`, curve.coasting && `Coasting ${curve.coasting} m/s²`];
    setText(find(element, "#curve-figures"), figures.filter(Boolean).join(" · "));
  }

  return {
    element,
    update() {
      const curve = status.last;
      element.hidden = !curve;
      if (!curve) return;
      if (curve !== shown) show(curve);
      if (hold.held && !button.offsetParent) hold.clear();
      setText(find(element, "#curve-note"), outcome || curve.note);
      setText(button, driver.seated ? "Hold to measure" : "Arm the car first");
      button.setAttribute("aria-disabled", String(throttle() === 0));
      button.classList.toggle("held", hold.held);
    },
  };
}

/** @param {[number, number]} point */
function row([throttle, speed]) {
  const element = document.createElement("tr");
  element.insertCell().textContent = `${Math.round(throttle * 1000) / 10}%`;
  element.insertCell().textContent = `${speed.toFixed(2)} m/s`;
  return element;
}
