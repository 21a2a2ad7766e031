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
 * Turns input into a command. Pulling back stays a request to reverse, which the car begins by braking:
 * a stick passes through neutral on its way, and after neutral most ESCs ignore a plain brake.
 * @param {Input} input
 * @returns {Input}
 */
export function toCommand({ throttle, steer, brake }) {
  return { throttle: brake > 0 ? 0 : throttle, steer, brake };
}
