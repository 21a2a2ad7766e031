/** @import { Controls, Input } from "./input.js" */
import { clamp, deadZone } from "../maths.js";
import { combine, REST } from "./input.js";

// Positions in the W3C standard layout.
const AXIS = { steer: 0, throttle: 3 };
const BUTTON = { stop: 1, brake: 2, back: 6, forward: 7, arm: 9 };

const STICK_ZONE = 0.12;
const TRIGGER_ZONE = 0.05;

/** Reads every gamepad that the browser knows the layout of. */
export class Gamepads {
  /** Whether a pad is being ignored. In an unknown layout, a trigger at rest could read as full throttle. */
  unknownLayout = false;

  #controls;
  /** @type {Map<number, {rested: boolean, pressed: boolean[]}>} */
  #pads = new Map();
  #input = REST;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    addEventListener("gamepaddisconnected", (event) => this.#lose(event.gamepad.index));
  }

  get connected() {
    return this.#pads.size > 0;
  }

  /** Gamepads send no events as they move, so this must be called often. */
  poll() {
    const all = [...(navigator.getGamepads?.() ?? [])].flatMap((pad) => (pad?.connected ? [pad] : []));
    const usable = all.filter((pad) => pad.mapping === "standard");
    this.unknownLayout = usable.length < all.length;
    for (const index of this.#pads.keys()) {
      if (!usable.some((pad) => pad.index === index)) this.#lose(index);
    }
    for (const pad of usable) this.#pressButtons(pad);
    this.#input = combine(usable.map((pad) => this.#inputOnceRested(pad)));
  }

  read() {
    return this.#input;
  }

  clear() {
    this.#input = REST;
    for (const pad of this.#pads.values()) pad.rested = false;
  }

  /** @param {number} index */
  #lose(index) {
    if (this.#pads.delete(index)) this.#controls.abandon("the driver's gamepad was disconnected");
  }

  /** @param {Gamepad} pad */
  #pressButtons(pad) {
    const pressed = pad.buttons.map((button) => button.pressed);
    const known = this.#pads.get(pad.index);
    this.#pads.set(pad.index, { rested: known?.rested ?? false, pressed });
    if (pressed[BUTTON.stop]) {
      if (!known?.pressed[BUTTON.stop]) this.#controls.stop();
    } else if (pressed[BUTTON.arm] && known && !known.pressed[BUTTON.arm]) {
      // The press that wakes a pad does not arm.
      this.#controls.arm();
    }
  }

  /**
   * @param {Gamepad} pad
   * @returns {Input}
   */
  #inputOnceRested(pad) {
    /** @param {number} index */
    const trigger = (index) => deadZone(pad.buttons[index]?.value ?? 0, TRIGGER_ZONE);
    /** @param {number} index */
    const stick = (index) => deadZone(pad.axes[index] ?? 0, STICK_ZONE);
    const throttles = [trigger(BUTTON.forward), -trigger(BUTTON.back), -stick(AXIS.throttle)];
    const steer = stick(AXIS.steer);

    const known = this.#pads.get(pad.index);
    if (known && steer === 0 && throttles.every((value) => value === 0)) known.rested = true;
    if (!known?.rested) return REST;
    return { throttle: clamp(throttles.reduce((a, b) => a + b)), steer, brake: trigger(BUTTON.brake) };
  }
}
