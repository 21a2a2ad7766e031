/** @import { Car } from "../../car/car.js" */
import { Latest } from "../../car/car.js";

/**
 * @typedef {object} Status
 * @property {string} file
 * @property {string} recorded
 * @property {number} seconds
 * @property {number} length
 * @property {number} speed
 * @property {boolean} playing
 * @property {string} problem
 */
/** @typedef {{seconds?: number, speed?: number, playing?: boolean}} Change */

/** Where the replay is, and the way to move it. */
export class Playback {
  #link;
  /** @type {Latest<Status>} */
  #status;
  /** What has been asked for and not yet answered. It is shown at once. @type {Change} */
  #wanted = {};
  #asking = false;

  /** @param {Car} car */
  constructor({ link }) {
    this.#link = link;
    this.#status = new Latest(link, "replay.status");
  }

  /** @returns {Status | undefined} */
  get status() {
    const last = this.#link.open ? this.#status.last : undefined;
    return last && { ...last, ...this.#wanted };
  }

  /**
   * Asks once at a time, so that a dragged slider builds no backlog.
   * @param {Change} change
   */
  async change(change) {
    this.#wanted = { ...this.#wanted, ...change };
    if (this.#asking) return;
    this.#asking = true;
    for (let sent; sent !== this.#wanted; ) {
      sent = this.#wanted;
      // After a failure, the controls go back to where the replay is.
      this.#status.last = await this.#link.request("replay.control", sent).catch(() => this.#status.last);
    }
    this.#wanted = {};
    this.#asking = false;
  }

  toggle() {
    this.change({ playing: !this.status?.playing });
  }

  /** @param {number} seconds Negative to go back. */
  skip(seconds) {
    const { status } = this;
    if (status) this.change({ seconds: Math.min(Math.max(status.seconds + seconds, 0), status.length) });
  }
}

/**
 * Writes a time as minutes, seconds and tenths.
 * @param {number} seconds
 */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
