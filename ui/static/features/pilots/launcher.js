/** @import { Context, Panel } from "../../main.js" */
/** @import { Hangar } from "./hangar.js" */
import { REST } from "../../control/input.js";
import { find, html, onTap, setText } from "../../dom.js";
import { openTab } from "../../panels/tabs.js";

/**
 * Starts and ends the chosen pilot, from the cockpit.
 * @param {Context} context
 * @param {Hangar} hangar
 * @returns {Panel}
 */
export function launcher({ driver }, hangar) {
  const element = html`
    <div class="launcher">
      <button type="button" id="pilot-chip"><span class="caption">Pilot</span> <span class="name"></span></button>
      <button type="button" id="pilot-start"></button>
      <button type="button" id="pilot-hold">Hold to run</button>
    </div>`;
  const [start, hold] = [find(element, "#pilot-start"), find(element, "#pilot-hold")];
  onTap(find(element, "#pilot-chip"), () => openTab("pilots"));
  onTap(start, () => (hangar.engaged ? hangar.disengage() : hangar.engage()));

  // A finger on the screen keeps a phone awake, and this button is no control, so it takes nothing over.
  let held = false;
  function press() {
    held = true;
    hangar.engage();
  }
  function release() {
    if (!held) return;
    held = false;
    hangar.disengage();
  }
  hold.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || held) return;
    hold.setPointerCapture(event.pointerId);
    press();
  });
  hold.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && press());
  for (const type of ["lostpointercapture", "blur"]) hold.addEventListener(type, release);
  hold.addEventListener("keyup", (event) => event.key === "Enter" && release());
  hold.addEventListener("contextmenu", (event) => event.preventDefault());
  driver.add({ read: () => REST, clear: release });

  return {
    element,
    update() {
      const { chosen, engaged } = hangar;
      element.hidden = !chosen;
      element.classList.toggle("engaged", engaged);
      setText(find(element, ".name"), chosen?.name ?? "");
      setText(start, engaged ? "End" : "Start");
      start.hidden = hold.hidden = !driver.seated || (Boolean(chosen?.refusal) && !engaged && !held);
      hold.classList.toggle("held", held);
    },
  };
}
