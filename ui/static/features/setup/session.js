/** @import { Car } from "../../car/car.js" */

// The bodies are those of topic/setup.go.
/** @typedef {{output: string, moves: {pulse_us: number, per_unit: number, seconds: number}[]}} Trial */
/** @typedef {{id: string, label: string, detail: string, sensor: string}} Choice */
/**
 * @typedef {object} Step
 * @property {number} id
 * @property {string} name
 * @property {string} title
 * @property {string} text
 * @property {number} progress
 * @property {{value: number, min: number, max: number, step: number, unit: string} | null} dial
 * @property {Trial | null} trial
 * @property {Choice[]} choices
 * @property {boolean} back
 */
/** @typedef {{problem: string, calibrated: boolean, step: Step | null}} Setup */

/** Looking for sensors takes a second for each serial port. */
const PATIENCE_MS = 15_000;

/** This page's view of the car's setup. The car leads a calibration, and remembers how far it is. */
class Session {
  /** @type {Setup | undefined} */
  setup;
  /** Whether this page shows the calibration. Other pages are only offered it. */
  shown = false;
  waiting = false;
  /** Why the last request failed. */
  error = "";

  #car;

  /** @param {Car} car */
  constructor(car) {
    this.#car = car;
    car.link.on("setup.changed", (setup) => this.#adopt(setup));
    car.link.on("car.state", () => this.setup || this.waiting || this.#request("setup.status"));
    car.addEventListener("lost", () => {
      this.setup = undefined;
    });
  }

  async begin() {
    await this.#request("setup.begin");
    this.shown = Boolean(this.setup?.step);
  }

  /**
   * @param {number} step
   * @param {string} choice
   * @param {number} value
   */
  answer(step, choice, value) {
    return this.#request("setup.answer", { step, choice, value });
  }

  cancel() {
    return this.#request("setup.cancel");
  }

  /** @param {string} address */
  async #request(address, body = {}) {
    if (this.waiting) return;
    this.waiting = true;
    this.error = "";
    try {
      this.#adopt(await this.#car.link.request(address, body, PATIENCE_MS));
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
    }
    this.waiting = false;
  }

  /** @param {Setup} setup */
  #adopt(setup) {
    if (setup.step?.id !== this.setup?.step?.id) this.error = "";
    this.setup = setup;
    this.shown &&= setup.step !== null;
  }
}

/** @type {Session | undefined} */
let session;

/** @param {Car} car */
export function sessionOf(car) {
  session ??= new Session(car);
  return session;
}

/** @param {string} reason */
export const refusal = (reason) => reason && `Cannot do that: ${reason}.`;
