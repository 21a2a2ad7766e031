/** @import { Input } from "./input.js" */
import { deadZone } from "../maths.js";
import { REST } from "./input.js";

const ZONE = 0.06;

/** A touch stick on one axis. Rest is wherever the finger lands, so a touch alone moves nothing. */
export class Stick {
  #axis;
  #value = 0;
  /** @type {{pointer: number, origin: number, travel: number} | undefined} */
  #grip;

  /**
   * @param {HTMLElement} pad
   * @param {"steer" | "throttle"} axis
   * @param {() => number} travel Pixels from rest to either end.
   * @param {() => void} changed
   */
  constructor(pad, axis, travel, changed) {
    this.#axis = axis;
    /** @param {PointerEvent} event */
    const along = (event) => (axis === "steer" ? event.clientX : -event.clientY);

    pad.addEventListener("pointerdown", (event) => {
      if (this.#grip || event.button !== 0) return;
      pad.setPointerCapture(event.pointerId);
      this.#grip = { pointer: event.pointerId, origin: along(event), travel: travel() };
    });
    pad.addEventListener("pointermove", (event) => {
      if (event.pointerId !== this.#grip?.pointer) return;
      this.#value = deadZone((along(event) - this.#grip.origin) / this.#grip.travel, ZONE);
      changed();
    });
    for (const type of /** @type {const} */ (["pointerup", "pointercancel", "lostpointercapture"])) {
      pad.addEventListener(type, (event) => {
        if (event.pointerId !== this.#grip?.pointer) return;
        this.clear();
        changed();
      });
    }
    // CSS alone does not keep iOS from magnifying, or Android from opening a menu, under a resting thumb.
    for (const type of ["touchstart", "contextmenu"]) {
      pad.addEventListener(type, (event) => event.preventDefault(), { passive: false });
    }
  }

  get held() {
    return this.#grip !== undefined;
  }

  /** @returns {Input} */
  read() {
    return { ...REST, [this.#axis]: this.#value };
  }

  clear() {
    this.#grip = undefined;
    this.#value = 0;
  }
}
