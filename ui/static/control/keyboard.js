/** @import { Controls } from "./input.js" */
import { isTyping } from "../dom.js";
import { clamp } from "../maths.js";

/** By position on the keyboard, so that WASD is the same shape in every layout. */
const KEYS = {
  forward: ["ArrowUp", "KeyW"],
  back: ["ArrowDown", "KeyS"],
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  brake: ["KeyB"],
};
const DRIVING_KEYS = Object.values(KEYS).flat();

/** Full travels a second. A tap gives a nudge, and letting go of the throttle acts at once. */
const STEER = { press: 3.5, release: 7 };
const THROTTLE = { press: 2.5, release: Infinity };
/** After a stall, the controls carry on from where they were. */
const LONGEST_STEP_S = 0.1;

/** Turns keys, which are only up or down, into controls that move smoothly. */
export class Keyboard {
  /** @type {Set<string>} */
  #held = new Set();
  #steer = 0;
  #throttle = 0;
  #readAt = 0;

  /** @param {Controls} controls */
  constructor(controls) {
    addEventListener("keydown", (event) => this.#press(event, controls), { capture: true });
    addEventListener("keyup", (event) => this.#release(event, controls), { capture: true });
    // A button that the mouse clicked does not take the focus, so that Enter still arms.
    addEventListener("mousedown", (event) => {
      if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
    });
  }

  read() {
    const now = performance.now();
    const seconds = Math.min((now - this.#readAt) / 1000, LONGEST_STEP_S);
    this.#readAt = now;
    this.#steer = approach(this.#steer, this.#down("right") - this.#down("left"), STEER, seconds);
    this.#throttle = approach(this.#throttle, this.#down("forward") - this.#down("back"), THROTTLE, seconds);
    return { throttle: this.#throttle, steer: this.#steer, brake: this.#down("brake") };
  }

  clear() {
    this.#held.clear();
    this.#steer = this.#throttle = 0;
  }

  /** @param {keyof typeof KEYS} name */
  #down(name) {
    return Number(KEYS[name].some((code) => this.#held.has(code)));
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Controls} controls
   */
  #press(event, controls) {
    if (event.key === " " || event.key === "Escape") controls.stop();
    // macOS reports no key as released while Command is down.
    if (event.metaKey) this.clear();
    if (isTyping(event)) return;
    // Space must not also press the focused button, nor a held Enter press it again: it may be Arm.
    if (event.key === " " || (event.key === "Enter" && event.repeat)) return event.preventDefault();
    if (event.metaKey || event.ctrlKey || event.altKey) return;

    if (event.key === "Enter" && event.target === document.body) controls.arm();
    if (!DRIVING_KEYS.includes(event.code)) return;
    event.preventDefault();
    if (event.repeat) return;
    this.read();
    this.#held.add(event.code);
    controls.changed();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Controls} controls
   */
  #release(event, controls) {
    if (event.key === " " && !isTyping(event)) event.preventDefault();
    if (this.#held.delete(event.code)) controls.changed();
  }
}

/**
 * Moves a control toward -1, 0 or 1, by way of rest if it changes sides.
 * @param {number} value
 * @param {number} target
 * @param {{press: number, release: number}} rates
 * @param {number} seconds
 */
function approach(value, target, rates, seconds) {
  if (value === 0 || Math.sign(value) === target) return clamp(value + target * rates.press * seconds);
  return rates.release === Infinity ? 0 : value - clamp(value, rates.release * seconds);
}
