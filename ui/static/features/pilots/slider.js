import { find, html, setText } from "../../dom.js";

/** How long a slider keeps a person's value before it shows the car's again. */
const SETTLE_MS = 700;

/**
 * A labelled slider that follows the car, except while someone moves it.
 * @param {{name: string, label: string, min: number, max: number, step: number}} range
 * @param {(value: number) => void} changed
 */
export function slider({ name, label, min, max, step }, changed) {
  const element = html`<label class="slider"><span></span><output></output><input type="range"></label>`;
  const input = /** @type {HTMLInputElement} */ (find(element, "input"));
  Object.assign(input, { name, min, max, step });
  input.setAttribute("aria-label", label);
  setText(find(element, "span"), label);

  let movedAt = -Infinity;
  input.addEventListener("input", () => {
    movedAt = performance.now();
    changed(input.valueAsNumber);
  });
  // With the focus on a slider, the arrow keys could not take the car over.
  element.addEventListener("click", () => setTimeout(() => input.blur()));

  return {
    element,
    input,
    /**
     * @param {number} value
     * @param {string} text
     */
    show(value, text) {
      if (performance.now() - movedAt > SETTLE_MS) input.valueAsNumber = value;
      setText(find(element, "output"), text);
    },
  };
}
