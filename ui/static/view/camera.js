/** @import { Point } from "../car/messages.js" */
import { easing, turn } from "../maths.js";

/** @typedef {{x: number, y: number, yaw: number}} Pose */
/** @typedef {{width: number, height: number}} Size In CSS pixels. */
/** @typedef {Pose & {scale: number}} Shot The place in the middle, the direction that is up, and pixels a metre. */

/** A larger view draws the car larger and shows more track: about 7 m across on a phone, and 11 m on a laptop. */
const FOLLOW_ZOOM = 0.45;
const MARGIN = 0.86;

/**
 * Makes the pen draw in metres, with y to the left of x.
 * @param {CanvasRenderingContext2D} pen
 * @param {Size} size
 * @param {Shot} shot
 */
export function aim(pen, size, shot) {
  pen.translate(size.width / 2, size.height / 2);
  pen.scale(shot.scale, -shot.scale);
  pen.rotate(Math.PI / 2 - shot.yaw);
  pen.translate(-shot.x, -shot.y);
}

/**
 * Makes the pen draw relative to a pose.
 * @param {CanvasRenderingContext2D} pen
 * @param {Pose} pose
 */
export function moveTo(pen, pose) {
  pen.translate(pose.x, pose.y);
  pen.rotate(pose.yaw);
}

/** Glides between following the car and showing the whole track. */
export class Camera {
  #bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  /** 0 shows the whole track, and 1 follows. @type {number | undefined} */
  #closeness;
  /** @type {number | undefined} */
  #heading;

  /** @param {Point[]} points All that the whole-track view must show. */
  constructor(points) {
    const bounds = this.#bounds;
    for (const [x, y] of points) {
      bounds.left = Math.min(bounds.left, x);
      bounds.right = Math.max(bounds.right, x);
      bounds.bottom = Math.min(bounds.bottom, y);
      bounds.top = Math.max(bounds.top, y);
    }
  }

  /**
   * Fits the whole track, turned on its side if that shows it larger.
   * @param {Size} size
   * @returns {Shot}
   */
  overview({ width, height }) {
    const { left, right, bottom, top } = this.#bounds;
    const upright = Math.min(width / (right - left), height / (top - bottom));
    const sideways = Math.min(height / (right - left), width / (top - bottom));
    const [yaw, scale] = sideways > upright * 1.2 ? [0, sideways] : [Math.PI / 2, upright];
    return { x: (left + right) / 2, y: (bottom + top) / 2, yaw, scale: scale * MARGIN };
  }

  /**
   * @param {Size} size
   * @param {Pose} car
   * @param {boolean} follow
   * @param {number} seconds Since the last frame.
   * @returns {Shot}
   */
  advance(size, car, follow, seconds) {
    const far = this.overview(size);
    this.#closeness ??= Number(follow);
    this.#closeness += (Number(follow) - this.#closeness) * easing(seconds, 0.12);
    // The heading lags, so that the car is seen to turn. Far away it unwinds, so that the picture never spins.
    this.#heading ??= car.yaw;
    this.#heading += turn(this.#heading, car.yaw) * easing(seconds, 0.3);
    if (this.#closeness < 0.001 || this.#closeness > 0.999) this.#heading = far.yaw + turn(far.yaw, this.#heading);

    const scale = (size.width * size.height) ** 0.4 * FOLLOW_ZOOM;
    const ahead = (0.2 * size.height) / scale;
    const closeness = this.#closeness;
    /** @type {(from: number, to: number) => number} */
    const mix = (from, to) => from + (to - from) * closeness;
    return {
      x: mix(far.x, car.x + ahead * Math.cos(this.#heading)),
      y: mix(far.y, car.y + ahead * Math.sin(this.#heading)),
      yaw: mix(far.yaw, this.#heading),
      scale: 1 / mix(1 / far.scale, 1 / scale),
    };
  }
}
