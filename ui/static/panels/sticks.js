/** @import { Context, Panel } from "../main.js" */
import { Stick } from "../control/stick.js";
import { find, html } from "../dom.js";

/** @param {Context} context */
export function steeringStick(context) {
  return stickPanel(context, "steer", "Steering");
}

/** @param {Context} context */
export function throttleStick(context) {
  return stickPanel(context, "throttle", "Throttle");
}

/**
 * A touch stick, whose knob also follows the keyboard and the gamepad.
 * @param {Context} context
 * @param {"steer" | "throttle"} axis
 * @param {string} label
 * @returns {Panel}
 */
function stickPanel({ driver }, axis, label) {
  const element = html`
    <div class="stick" role="group">
      <span class="caption" aria-hidden="true"></span>
      <div class="rail"><div class="fill"></div><div class="knob"></div></div>
    </div>`;
  element.id = axis;
  element.setAttribute("aria-label", `${label} stick`);
  find(element, ".caption").textContent = label;

  const rail = find(element, ".rail");
  const travel = () => Math.max(rail.offsetWidth, rail.offsetHeight) / 2;
  const stick = new Stick(element, axis, travel, () => driver.changed());
  driver.add(stick);

  return {
    element,
    animate() {
      element.style.setProperty("--value", driver.input[axis].toFixed(3));
      element.classList.toggle("held", stick.held);
      element.classList.toggle("live", driver.seated);
    },
  };
}
