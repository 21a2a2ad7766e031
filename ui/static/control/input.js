import { clamp } from "../maths.js";

/**
 * What a person's hands ask for.
 * @typedef {object} Input
 * @property {number} throttle -1 pulled back .. 1 pushed forward
 * @property {number} steer -1 left .. 1 right
 * @property {number} brake 0 .. 1
 */

/**
 * A device that gives input. After `clear` it reads as at rest until it is used afresh.
 * @typedef {{read(): Input, clear(): void}} Source
 */

/**
 * What a source may ask of the driver.
 * @typedef {{changed(): void, arm(): void, stop(reason?: string): void, abandon(reason: string): void}} Controls
 */

/** @type {Readonly<Input>} */
export const REST = Object.freeze({ throttle: 0, steer: 0, brake: 0 });

/** m/s: clear of a wheel sensor's noise. */
const ROLLING = 0.2;

/**
 * Adds up several devices, so that one can steer while another gives throttle.
 * @param {Input[]} inputs
 * @returns {Input}
 */
export function combine(inputs) {
  /** @param {keyof Input} axis */
  const sum = (axis) => clamp(inputs.reduce((total, input) => total + input[axis], 0));
  return { throttle: sum("throttle"), steer: sum("steer"), brake: sum("brake") };
}

/**
 * Turns input into a command: pulling back brakes a car that rolls forward, and reverses any other.
 * @param {Input} input
 * @param {number} speed m/s
 * @returns {Input}
 */
export function toCommand({ throttle, steer, brake }, speed = 0) {
  const braking = Math.max(brake, speed > ROLLING ? -throttle : 0);
  return { throttle: braking > 0 ? 0 : throttle, steer, brake: braking };
}
