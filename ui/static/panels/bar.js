/** @import { Context, Panel } from "../main.js" */
import { find, html, onTap, setText } from "../dom.js";

/** Round trips in milliseconds. A command is void 250 ms after the state that it answers. */
const FAIR_DELAY = 80;
const POOR_DELAY = 180;

/**
 * The car's name, the link's delay, and the way into the settings.
 * @param {Context} context
 * @returns {Panel}
 */
export function bar({ car }) {
  const element = html`
    <div class="bar">
      <img src="icon.svg" alt="" width="28" height="28">
      <h1>carctl</h1>
      <p class="delay" title="Link delay, there and back">
        <span class="signal" aria-hidden="true"><i></i><i></i><i></i></span>
        <span class="unseen">Link delay</span>
        <span id="delay"></span>
      </p>
      <button type="button" class="icon" aria-label="Settings" aria-controls="drawer" aria-expanded="false">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path class="when-closed" d="M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6"/>
          <path class="when-open" d="M6 6l12 12M18 6L6 18"/>
        </svg>
      </button>
    </div>`;
  const toggle = find(element, "button");
  const drawer = find(document, "#drawer");

  // The drawer is not modal: the stop button and the sticks stay in reach.
  onTap(toggle, () => {
    drawer.hidden = !drawer.hidden;
    toggle.setAttribute("aria-expanded", String(!drawer.hidden));
  });

  return {
    element,
    update() {
      const name = car.info?.name;
      setText(find(element, "h1"), name ?? "carctl");
      setText(find(document, "title"), name ? `${name} · carctl` : "carctl");
      const delay = car.state.fresh && car.link.delay;
      setText(find(element, "#delay"), delay === undefined ? "– ms" : `${Math.max(1, Math.round(delay))} ms`);
      element.dataset.link = quality(delay);
    },
  };
}

/** @param {number | undefined} delay */
function quality(delay) {
  if (delay === undefined) return "none";
  if (delay > POOR_DELAY) return "poor";
  return delay > FAIR_DELAY ? "fair" : "good";
}
