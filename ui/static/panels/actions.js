/** @import { Context, Panel } from "../main.js" */
import { find, html, onTap, setText } from "../dom.js";

/**
 * The arm and stop buttons.
 * @param {Context} context
 * @returns {Panel}
 */
export function actions({ driver }) {
  const element = html`
    <div class="actions">
      <button type="button" id="arm">Arm</button>
      <button type="button" id="stop" aria-keyshortcuts="Space Escape">Stop</button>
    </div>`;
  const arm = find(element, "#arm");
  onTap(arm, () => driver.arm());
  // A finger stops the car as it lands. Keyboards and screen readers send only the click.
  for (const type of ["pointerdown", "click"]) find(element, "#stop").addEventListener(type, () => driver.stop());

  return {
    element,
    update() {
      setText(arm, driver.seated ? "Armed" : "Arm");
      // A button that is truly disabled would lose the keyboard's focus.
      arm.setAttribute("aria-disabled", String(!driver.seatIsFree));
      arm.classList.toggle("armed", driver.seated);
    },
  };
}
