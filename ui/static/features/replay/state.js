/** @import { Car } from "../../car/car.js" */
/** @import { State } from "../../car/messages.js" */
/** @import { Panel } from "../../main.js" */
/** @import { Playback } from "./playback.js" */
import { find, html, setText } from "../../dom.js";
import { sentence } from "../../panels/status.js";

/**
 * What the car was doing, and why.
 * @param {Car} car
 * @param {Playback} playback
 * @returns {Panel}
 */
export function recordedState(car, playback) {
  const element = html`
    <div class="status">
      <p id="replay-banner"><b>Replay</b> This is a recording. No car moves.</p>
      <div role="status">
        <p id="headline"></p>
        <p id="reason"></p>
        <p id="warning"></p>
      </div>
      <p id="replay-controls"></p>
    </div>`;
  return {
    element,
    update() {
      const state = playback.status && car.state.fresh;
      const { tone, headline } = playback.status ? describe(state) : { tone: "idle", headline: "Connecting…" };
      element.dataset.tone = tone;
      setText(find(element, "#headline"), headline);
      setText(find(element, "#reason"), sentence(state?.reason ?? ""));
      setText(
        find(element, "#warning"),
        [state?.warning ?? "", playback.status?.problem ?? ""].map(sentence).join(" "),
      );
      setText(find(element, "#replay-controls"), state ? controls(state) : "");
    },
  };
}

/** @param {State | undefined} state */
function describe(state) {
  if (!state) return { tone: "idle", headline: "The car's state was not recorded here" };
  if (state.status === "disarmed") return { tone: "idle", headline: "Stopped" };
  if (state.status === "calibrating") return { tone: "wait", headline: "Calibrating" };
  if (state.status === "holding") return { tone: "wait", headline: "Holding" };
  if (state.mode === "manual") return { tone: "watch", headline: "Driven by hand" };
  return { tone: "watch", headline: `${state.steering_only ? "Steered" : "Driven"} by the ${state.mode} pilot` };
}

/** @param {State} state */
function controls({ throttle, steer, brake }) {
  const percent = (/** @type {number} */ share) => `${Math.round(Math.abs(share) * 100)}%`;
  const motor = brake ? `Brake ${percent(brake)}` : `${throttle < 0 ? "Reverse" : "Throttle"} ${percent(throttle)}`;
  return `${motor} · ${steer === 0 ? "Straight" : `${steer < 0 ? "Left" : "Right"} ${percent(steer)}`}`;
}
