/** @import { Context, Panel } from "../main.js" */
import { find, html, setText } from "../dom.js";

/** m/s: slower than this is a sensor's noise. */
const STILL = 0.12;

/**
 * The car's speed or, if it cannot measure that, its motor's power.
 * @param {Context} context
 * @returns {Panel}
 */
export function speed({ car }) {
  const element = html`
    <p class="speed card">
      <span class="caption"></span>
      <span><b id="speed"></b> <span class="unit"></span></span>
    </p>`;
  return {
    element,
    update() {
      const state = car.state.fresh;
      const measured = car.truth.fresh?.speed ?? car.speed;
      const [caption, value, unit] =
        measured === undefined
          ? ["Power", state ? Math.round(state.throttle * 100) : "–", "%"]
          : ["Speed", (Math.abs(measured) < STILL ? 0 : measured).toFixed(1), "m/s"];
      setText(find(element, ".caption"), state?.brake ? "Braking" : caption);
      setText(find(element, "b"), String(value).replace("-", "−"));
      setText(find(element, ".unit"), unit);
    },
  };
}
