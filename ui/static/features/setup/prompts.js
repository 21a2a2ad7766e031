// The two ways into the wizard.

/** @import { Context, Panel } from "../../main.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { refusal, sessionOf } from "./session.js";

/**
 * Takes the stage while the car cannot drive for want of settings.
 * @param {Context} context
 * @returns {Panel}
 */
export function invitation({ car }) {
  const session = sessionOf(car);
  const element = html`
    <div class="needs-setup" hidden>
      <h2 id="setup-headline"></h2>
      <p>It takes a few minutes, with the wheels off the ground.</p>
      <button type="button" id="set-up" class="primary"></button>
      <p class="refusal" role="alert"></p>
    </div>`;
  onTap(find(element, "button"), () => session.begin());
  return {
    element,
    update() {
      const { setup } = session;
      const unfinished = Boolean(setup?.step) && car.state.fresh?.status !== "armed";
      element.hidden = !setup || session.shown || (setup.calibrated && !setup.problem && !unfinished);
      const headline = setup?.calibrated ? "An output is out of reach" : "This car needs calibrating";
      setText(find(element, "h2"), unfinished ? "A calibration is under way" : headline);
      find(element, "p").hidden = unfinished || Boolean(setup?.calibrated);
      setText(find(element, "button"), unfinished ? "Carry on" : "Calibrate");
      setText(find(element, ".refusal"), refusal(session.error));
    },
  };
}

/**
 * @param {Context} context
 * @returns {Panel}
 */
export function calibration({ car }) {
  const session = sessionOf(car);
  const element = html`
    <div class="setting">
      <h2>Calibration</h2>
      <p>Find the steering's centre and ends and the motor's neutral, set the power limit, and turn sensors on.</p>
      <p id="setup-problem" class="refusal"></p>
      <button type="button" id="calibrate">Calibrate</button>
    </div>`;
  onTap(find(element, "button"), () => session.begin());
  return {
    element,
    update() {
      setText(find(element, ".refusal"), refusal(session.error) || (session.setup?.problem ?? ""));
    },
  };
}
