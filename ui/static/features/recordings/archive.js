/** @import { Car } from "../../car/car.js" */
import { Latest } from "../../car/car.js";
import { find } from "../../dom.js";

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {number} time Seconds since 1970.
 * @property {number} seconds
 * @property {number} bytes
 * @property {number} dropped
 * @property {number[] | null} laps
 * @property {boolean} cut
 * @property {string} problem
 * @property {{tick: number, reason: string} | null} stop
 */
/** @typedef {{active: Recording | null, problem: string, last_stop: Recording | null, changes: number}} Recorder */
/** @typedef {{recordings: Recording[] | null, stops: Recording[] | null, free: number}} Files */

const STALE_MS = 3000;
const RETRY_MS = 2000;
/** A slow card may take minutes to copy a long recording. */
const PATIENCE_MS = 600_000;

/** What the page knows of the car's recorder and its files. */
export class Archive {
  /** @type {Files | undefined} */
  files;
  /** The stop whose timeline is open. @type {Recording | undefined} */
  examined;
  /** Why the last request failed. */
  failure = "";

  /** @type {Latest<Recorder>} */
  #status;
  /** The count of changes at which the files were listed. */
  #listed = -1;
  #listing = false;

  /** @param {Car} car */
  constructor(car) {
    this.car = car;
    this.#status = new Latest(car.link, "record.status");
    car.addEventListener("lost", () => {
      this.#listed = -1;
    });
  }

  get status() {
    return this.#status.age < STALE_MS ? this.#status.last : undefined;
  }

  /** Lists the files again if they have changed, but only while someone looks: it reads the card. */
  async refresh() {
    const changes = this.status?.changes;
    if (!find(document, '[data-slot="recordings"]').offsetParent) this.#listed = -1;
    else if (changes !== undefined && changes !== this.#listed && !this.#listing && this.car.bulk.open) {
      this.#listing = true;
      try {
        this.files = await this.request("record.list");
        this.#listed = changes;
      } catch (error) {
        this.failure = `Cannot list the recordings: ${/** @type {Error} */ (error).message}`;
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        this.failure = "";
      }
      this.#listing = false;
    }
  }

  /**
   * Answers may be large, so they keep off the link that steers.
   * @param {string} address
   */
  request(address, body = {}) {
    return this.car.bulk.request(address, body, PATIENCE_MS);
  }

  /**
   * Makes a request for a person. It resolves to why it failed, or to "".
   * @param {string} action What was tried, to follow "Cannot".
   * @param {string} address
   */
  attempt(action, address, body = {}) {
    return this.request(address, body).then(
      () => "",
      (error) => `Cannot ${action}: ${error.message}`,
    );
  }
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** @param {Recording} recording */
export function summary({ seconds, bytes, dropped, cut }) {
  const parts = [cut ? "Cut short" : duration(seconds), size(bytes)];
  if (dropped > 0) parts.push(`${dropped} left out`);
  return parts.join(" · ");
}
