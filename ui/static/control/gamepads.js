/** @import { Controls, Input } from "./input.js" */
import { combine, REST } from "./input.js";
import { amounts, connectedPads, layoutOf } from "./layouts.js";

/** Some triggers read half way until they are first touched. */
const PRESSED = 0.6;

/** Reads every gamepad whose layout is known to the browser, or has been bound by its owner. */
export class Gamepads {
  /** Whether a pad is being ignored. In an unknown layout, a trigger at rest could read as full throttle. */
  unknownLayout = false;
  /** While controls are being bound, no pad drives. */
  binding = false;

  #controls;
  /** @type {Map<number, {rested: boolean, arm: boolean, stop: boolean}>} */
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
    const all = this.binding ? [] : connectedPads();
    const usable = all.filter(layoutOf);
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
    const amount = amounts(pad);
    const [arm, stop] = [amount("arm") > PRESSED, amount("stop") > PRESSED];
    const known = this.#pads.get(pad.index);
    this.#pads.set(pad.index, { rested: known?.rested ?? false, arm, stop });
    if (stop) {
      if (!known?.stop) this.#controls.stop();
    } else if (arm && known && !known.arm) {
      // The press that wakes a pad does not arm.
      this.#controls.arm();
    }
  }

  /**
   * @param {Gamepad} pad
   * @returns {Input}
   */
  #inputOnceRested(pad) {
    const amount = amounts(pad);
    const [forward, back, steer] = [amount("forward"), amount("back"), amount("right") - amount("left")];
    const known = this.#pads.get(pad.index);
    if (known && steer === 0 && forward === 0 && back === 0) known.rested = true;
    return known?.rested ? { throttle: forward - back, steer, brake: amount("brake") } : REST;
  }
}
