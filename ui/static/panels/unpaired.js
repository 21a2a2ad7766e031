/** @import { Context, Panel } from "../main.js" */
import { find, html, setText } from "../dom.js";

/**
 * How to pair. It takes the cockpit's place while the car does not know this browser.
 * @param {Context} context
 * @returns {Panel}
 */
export function unpaired({ car: { pairing } }) {
  const element = html`
    <form class="unpaired">
      <img src="icon.svg" alt="" width="48" height="48">
      <h1>Pair with this car</h1>
      <p>
        Open the link, or scan the QR code, that <code>carctl</code> printed when it started.
        <code>carctl pair</code> shows them again, and so does Settings on a paired phone.
      </p>
      <label for="pasted-link">Or paste the link here</label>
      <div class="row">
        <input id="pasted-link" required autocomplete="off" autocapitalize="off" spellcheck="false">
        <button type="submit">Pair</button>
      </div>
      <p id="pairing-error" role="alert"></p>
    </form>`;
  const field = /** @type {HTMLInputElement} */ (find(element, "input"));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    pairing.offer(field.value);
    field.value = "";
  });

  return {
    element,
    update() {
      find(document, "#cockpit").hidden = pairing.needed;
      find(document, "#unpaired").hidden = !pairing.needed;
      const error = "The car refused that link. It may be cut short, out of date, or for another car.";
      setText(find(element, "#pairing-error"), pairing.refused ? error : "");
    },
  };
}
