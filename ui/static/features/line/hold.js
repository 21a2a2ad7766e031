/** @import { Input } from "../../control/input.js" */
import { REST } from "../../control/input.js";

/** A button that gives a throttle for as long as it is held, by pointer or by Enter. */
export class HeldThrottle {
  held = false;
  #throttle;

  /**
   * @param {HTMLElement} button
   * @param {() => number} throttle What to give now. Once that has been 0, a fresh press is needed.
   * @param {() => void} changed
   */
  constructor(button, throttle, changed) {
    this.#throttle = throttle;
    /** @param {boolean} held */
    const set = (held) => {
      this.held = held;
      changed();
    };
    button.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      button.setPointerCapture(event.pointerId);
      set(true);
    });
    button.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && set(true));
    button.addEventListener("keyup", (event) => event.key === "Enter" && set(false));
    for (const type of ["pointerup", "pointercancel", "lostpointercapture", "blur"]) {
      button.addEventListener(type, () => set(false));
    }
    for (const type of ["touchstart", "contextmenu"]) {
      button.addEventListener(type, (event) => event.preventDefault(), { passive: false });
    }
  }

  /** @returns {Input} */
  read() {
    const throttle = this.held ? this.#throttle() : 0;
    this.held = throttle !== 0;
    return { ...REST, throttle };
  }

  clear() {
    this.held = false;
  }
}
