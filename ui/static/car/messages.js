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
 * @property {number} pilot_speed
 * @property {boolean} steering_only
 */

/** @typedef {{name: string, simulated: boolean, trim_us: number}} Info */
/** @typedef {{tick: number, speed: number, yaw_rate: number}} Odometry */
/** @typedef {{tick: number, x: number, y: number}} Sensed When a reading was taken, and where on the car. */
/** @typedef {Sensed & {angle_min: number, angle_step: number, max_range: number, ranges: number[]}} Scan */
/** @typedef {Sensed & {yaw: number, spread: number, max_range: number, range: number}} Range */
/** @typedef {{volts: number, amps: number, low_volts: number}} Battery */
/** @typedef {{celsius: number, under_voltage: boolean, sags: number}} Board */

/**
 * @typedef {object} SensorState
 * @property {string} sensor
 * @property {string} model
 * @property {"starting" | "working" | "idle" | "failed"} condition
 * @property {string} problem
 * @property {string} reading
 */

/** @typedef {{sensors: SensorState[], lacks: {name: string, reason: string}[]}} Sensors */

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
