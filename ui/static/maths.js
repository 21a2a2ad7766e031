/**
 * Keeps a value between -limit and limit.
 * @param {number} value
 */
export function clamp(value, limit = 1) {
  return Math.max(-limit, Math.min(limit, value));
}

/**
 * Maps a control's travel so that a small wobble about rest is exactly zero.
 * @param {number} value -1 .. 1
 * @param {number} zone
 */
export function deadZone(value, zone) {
  return Math.abs(value) > zone ? clamp((value - Math.sign(value) * zone) / (1 - zone)) : 0;
}

/**
 * The share of a gap that closes in `seconds`, whatever the frame rate.
 * @param {number} seconds
 * @param {number} lag The time constant, in seconds.
 */
export function easing(seconds, lag) {
  return 1 - Math.exp(-seconds / lag);
}

/**
 * The shortest turn between two angles.
 * @param {number} from
 * @param {number} to
 */
export function turn(from, to) {
  return Math.atan2(Math.sin(to - from), Math.cos(to - from));
}
