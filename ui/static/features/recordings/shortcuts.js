/** @import { Panel } from "../../main.js" */
/** @import { Archive } from "./archive.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { openTab } from "../../panels/tabs.js";
import { duration } from "./archive.js";

/** How long a stop is offered once the car has moved on. */
const RECENT_MS = 15_000;

/**
 * Beside the status: the way to the timeline of a stop, and to a recording that runs or has failed.
 * @param {Archive} archive
 * @returns {Panel}
 */
export function shortcuts(archive) {
  const element = html`
    <div id="record-shortcuts">
      <button type="button" id="why">Why did it stop?</button>
      <button type="button" id="recording-now"></button>
    </div>`;
  const [why, recording] = [find(element, "#why"), find(element, "#recording-now")];
  onTap(why, () => {
    const last = archive.status?.last_stop;
    if (last) archive.examined = { ...last };
    openTab("recordings");
  });
  onTap(recording, () => {
    archive.examined = undefined;
    openTab("recordings");
    find(document, "#recorder").scrollIntoView({ block: "nearest" });
  });

  return {
    element,
    update() {
      const { active, problem, last_stop } = archive.status ?? {};
      const [stop, state] = [last_stop?.stop, archive.car.state.fresh];
      const standing = state?.status === "disarmed" && state.reason === stop?.reason;
      why.hidden = !stop || !state || !(standing || state.tick - stop.tick < RECENT_MS);
      recording.hidden = !active && !problem;
      setText(recording, active ? `● REC ${duration(active.seconds)}` : "Record failed");
      element.hidden = why.hidden && recording.hidden;
    },
  };
}
