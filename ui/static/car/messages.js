// The bodies of the car's messages. The Go package `topic` gives their units and ranges.

/**
 * @typedef {object} State
 * @property {number} tick
 * @property {"disarmed" | "armed" | "holding" | "calibrating"} status
 * @property {string} reason
 * @property {string} mode
 * @property {number} throttle
 * @property {number} steer
 * @property {number} brake
 * @property {number} limit
 * @property {number} driver
 * @property {string} blocked
 * @property {string} warning
 */

/** @typedef {{name: string, simulated: boolean, trim_us: number}} Info */
/** @typedef {{tick: number, speed: number, yaw_rate: number}} Odometry */
/** @typedef {{tick: number, angle_min: number, angle_step: number, max_range: number, ranges: number[]}} Scan */

/**
 * @typedef {object} Truth
 * @property {number} x
 * @property {number} y
 * @property {number} yaw
 * @property {number} speed
 * @property {number} wheel_angle
 * @property {number} laps
 * @property {number} collisions
 * @property {number} lap_seconds
 * @property {number} last_seconds
 * @property {number} best_seconds
 */

/** @typedef {[number, number]} Point */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {Point[][]} walls
 * @property {Point[] | null} centre
 * @property {[Point, Point]} finish
 * @property {number} car_length
 * @property {number} car_width
 */

export {};
