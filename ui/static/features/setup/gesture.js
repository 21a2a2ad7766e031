/** @import { Binding } from "../../control/layouts.js" */
import { readings } from "../../control/layouts.js";

const MOVED = 0.5;
const NEAR = 0.15;
const WOBBLE = 0.03;
const STEADY_MS = 250;

/** Watches for one control to be moved and let go. Its rest is what it reads afterwards. */
export class Gesture {
  #before;
  /** @type {{kind: Binding["kind"], index: number, low: number, high: number} | undefined} */
  #moved;
  #steady = { value: Number.NaN, since: 0 };

  /** @param {Gamepad} pad */
  constructor(pad) {
    this.#before = readings(pad);
  }

  get begun() {
    return this.#moved !== undefined;
  }

  /**
   * @param {Gamepad} pad
   * @returns {Binding | undefined}
   */
  follow(pad) {
    const now = readings(pad);
    // A trigger may be both an axis and a button, and the axis is the finer.
    for (const kind of /** @type {const} */ (["axes", "buttons"])) {
      const index = now[kind].findIndex((value, i) => Math.abs(value - this.#before[kind][i]) > MOVED);
      if (index >= 0) this.#moved ??= { kind, index, low: Infinity, high: -Infinity };
    }
    const moved = this.#moved;
    if (!moved) return;
    const { kind, index } = moved;
    const [before, value] = [this.#before[kind][index], now[kind][index]];
    Object.assign(moved, { low: Math.min(moved.low, value), high: Math.max(moved.high, value) });
    if (!(Math.abs(value - this.#steady.value) <= WOBBLE)) this.#steady = { value, since: performance.now() };

    // Browsers give 0 for a trigger that has never been touched, though it rests at -1.
    const wokenTrigger = before === 0 && moved.high > MOVED && value < NEAR - 1;
    const letGo = wokenTrigger || Math.abs(value - before) < NEAR;
    if (!letGo || performance.now() - this.#steady.since < STEADY_MS) return;
    return { kind, index, rest: value, full: moved.high - value > value - moved.low ? moved.high : moved.low };
  }
}
