/** @import { Context, Panel } from "../main.js" */
import { find, html, setText } from "../dom.js";

/**
 * Who drives, or why nobody does, in plain words.
 * @param {Context} context
 * @returns {Panel}
 */
export function status(context) {
  const element = html`
    <div class="status" role="status">
      <p id="headline"></p>
      <p id="reason"></p>
      <p id="warning"></p>
    </div>`;
  return {
    element,
    update() {
      // Until the answer comes, the page cannot tell whether the new driver is itself.
      if (context.driver.arming) return;
      const { tone, headline, reason } = describe(context);
      element.dataset.tone = tone;
      setText(find(element, "#headline"), headline);
      setText(find(element, "#reason"), sentence(reason));
      setText(find(element, "#warning"), warnings(context).map(sentence).join(" "));
    },
  };
}

/** @param {Context} context */
function describe({ car, driver }) {
  const state = car.link.open ? car.state.fresh : undefined;
  if (!state) {
    return car.state.last
      ? { tone: "fault", headline: "Reconnecting…", reason: "No link to the car. It stops when it loses its driver" }
      : { tone: "idle", headline: "Connecting…", reason: "Looking for the car" };
  }
  const { reason, mode } = state;
  if (state.status === "disarmed") return { tone: "idle", headline: "Stopped", reason: reason || "Press Arm to drive" };
  if (state.status === "calibrating") return { tone: "wait", headline: "Calibrating", reason };
  if (!driver.seated && mode !== "manual") {
    return {
      tone: "watch",
      headline: `The ${mode} pilot is driving`,
      reason: reason || "To take over, press Stop and then Arm",
    };
  }
  if (!driver.seated) {
    return { tone: "watch", headline: "Someone else is driving", reason: reason || "You can watch, and stop the car" };
  }
  if (state.status === "holding") return { tone: "wait", headline: "Holding", reason };
  if (state.steering_only) {
    return {
      tone: "go",
      headline: `The ${mode} pilot is steering`,
      reason: reason || "The throttle is yours. Steer to take over",
    };
  }
  if (mode !== "manual") {
    return { tone: "go", headline: `The ${mode} pilot is driving`, reason: reason || "Move a control to take over" };
  }
  const limit = state.limit < 1 ? `Power is limited to ${Math.round(state.limit * 100)}%` : "Full power";
  return { tone: "go", headline: "You are driving", reason: reason || limit };
}

/** @param {Context} context */
function warnings({ car, driver }) {
  const state = car.state.fresh;
  const blocked = state?.status === "disarmed" && state.blocked !== state.reason ? state.blocked : "";
  return [
    car.notice || (blocked && `Cannot arm: ${blocked}`),
    state?.warning ?? "",
    driver.gamepads.unknownLayout ? "A gamepad is ignored until you bind its controls, under Setup" : "",
  ].filter(Boolean);
}

/**
 * Gives a phrase a capital and a full stop. A first word such as car.toml keeps its case.
 * @param {string} phrase
 */
export function sentence(phrase) {
  return phrase.replace(/^[a-z](?=[a-z']*( |$))/, (first) => first.toUpperCase()).replace(/[^.!?…]$/, "$&.");
}
