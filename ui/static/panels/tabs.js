/** @import { Panel } from "../main.js" */
import { find, html, onTap, setText } from "../dom.js";

const pages = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-tab]")]);

/**
 * Opens the drawer at one of its pages.
 * @param {string} slot
 */
export function openTab(slot) {
  choose(slot);
  if (find(document, "#drawer").hidden) find(document, '[aria-controls="drawer"]').click();
}

/** @param {string} slot */
function choose(slot) {
  for (const page of pages()) page.hidden = page.dataset.slot !== slot;
}

/**
 * Chooses among the drawer's pages. They are plain buttons, so that the arrow keys keep driving.
 * @returns {Panel}
 */
export function tabs() {
  const element = html`<nav class="tabs" aria-label="Pages of the settings"></nav>`;
  const buttons = pages().map((page) => {
    const button = html`<button type="button"></button>`;
    button.id = `tab-${page.dataset.slot}`;
    setText(button, page.dataset.tab ?? "");
    onTap(button, () => choose(page.dataset.slot ?? ""));
    element.append(button);
    return { button, page };
  });
  choose("drive");

  return {
    element,
    update() {
      for (const { button, page } of buttons) button.setAttribute("aria-pressed", String(!page.hidden));
    },
  };
}
