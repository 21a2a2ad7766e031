/** @import { Truth } from "../car/messages.js" */
/** @import { Pose } from "./camera.js" */
import { easing, turn } from "../maths.js";

/** Three seconds of samples. */
const KEPT = 150;
/** A step of more metres than this means that the car was put back. */
const JUMP = 1;
/** The longest that the car is drawn coasting on without news, in seconds. */
const LONGEST_GUESS = 0.06;

/** The car's recent path, and a pose that moves smoothly between its samples. */
export class Motion {
  /** Oldest first. @type {(Truth & {tick: number})[]} */
  samples = [];
  /** @type {Pose | undefined} */
  #shown;

  /**
   * @param {Truth} truth
   * @param {number} tick
   */
  record(truth, tick) {
    const last = this.samples.at(-1);
    if (last && Math.hypot(truth.x - last.x, truth.y - last.y) > JUMP) {
      this.samples = [];
      this.#shown = undefined;
    }
    this.samples.push({ tick, ...truth });
    if (this.samples.length > KEPT) this.samples.shift();
  }

  /**
   * Where the car was at a time on its clock.
   * @param {number} tick
   * @returns {Pose | undefined}
   */
  at(tick) {
    const next = this.samples.findIndex((sample) => sample.tick >= tick);
    if (next <= 0) return this.samples.at(next);
    const [before, after] = [this.samples[next - 1], this.samples[next]];
    return between(before, after, (tick - before.tick) / (after.tick - before.tick));
  }

  /**
   * @param {number} seconds Since the last frame.
   * @param {number} age Of the newest sample, in seconds.
   */
  advance(seconds, age) {
    const last = this.samples.at(-1);
    if (!last) return undefined;
    const ahead = last.speed * Math.min(age, LONGEST_GUESS);
    const guess = { x: last.x + ahead * Math.cos(last.yaw), y: last.y + ahead * Math.sin(last.yaw), yaw: last.yaw };
    this.#shown = between(this.#shown ?? guess, guess, easing(seconds, 0.03));
    return this.#shown;
  }
}

/**
 * @param {Pose} from
 * @param {Pose} to
 * @param {number} share
 */
function between(from, to, share) {
  return {
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
    yaw: from.yaw + turn(from.yaw, to.yaw) * share,
  };
}
