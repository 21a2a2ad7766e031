/** @import { Context, Panel } from "../../main.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { openTab } from "../../panels/tabs.js";
import { listedScripts } from "./roster.js";

/**
 * Tells the driver that a script has an error, and leads to it.
 * @param {Context} context
 * @returns {Panel}
 */
export function alarm({ car }) {
  const element = html`<div id="script-alarm" role="status"><button type="button" hidden></button></div>`;
  const button = find(element, "button");
  onTap(button, () => {
    openTab("nodes");
    const error = document.querySelector("#scripts pre:not([hidden])");
    if (error instanceof HTMLElement) error.focus();
  });

  return {
    element,
    update() {
      const broken = listedScripts(car).filter((script) => script.error);
      button.hidden = broken.length === 0;
      if (broken.length > 1) setText(button, `${broken.length} scripts have errors`);
      else if (broken.length === 1) setText(button, `Error in ${broken[0].file.split(/[\\/]/).at(-1)}`);
    },
  };
}
