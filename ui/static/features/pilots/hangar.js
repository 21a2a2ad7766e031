/** @import { Context } from "../../main.js" */

/** @typedef {{name: string, help: string, unit: string, min: number, max: number, default: number}} Param */

/**
 * @typedef {object} Pilot
 * @property {string} name
 * @property {string} summary
 * @property {string} refusal
 * @property {Param[] | null} params
 * @property {Record<string, number>} values
 * @property {number} top_speed
 */

/** The share of its limit at which a real car first drives itself. */
const CAUTIOUS = 0.5;
/** A pilot that is silent for this long, while others speak, has left with its laptop. */
const GONE_MS = 4000;

/** The car's pilots, and what this page would ask of the one that is chosen. */
export class Hangar {
  /** @type {Map<string, Pilot>} */
  #pilots = new Map();
  #car;
  #driver;
  #name = "";
  /** @type {number | undefined} */
  #speed;
  steeringOnly = false;

  /** @param {Context} context */
  constructor({ car, driver }) {
    this.#car = car;
    this.#driver = driver;
    /** @type {Map<string, number>} */
    const heard = new Map();
    car.bulk.on("pilot.status", (pilot) => {
      const now = performance.now();
      this.#pilots.set(pilot.name, pilot);
      heard.set(pilot.name, now);
      for (const [name, at] of heard) if (now - at > GONE_MS && heard.delete(name)) this.#pilots.delete(name);
    });
    car.addEventListener("lost", () => this.#pilots.clear());
    car.link.on("car.state", ({ mode, pilot_speed, steering_only }) => {
      if (mode === "manual") return;
      this.#name = mode;
      if (!driver.seated) [this.#speed, this.steeringOnly] = [pilot_speed, steering_only];
    });
  }

  get all() {
    return [...this.#pilots.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Until a person chooses, it is the first that could drive. @returns {Pilot | undefined} */
  get chosen() {
    return this.#pilots.get(this.#name) ?? this.all.find((pilot) => !pilot.refusal) ?? this.all[0];
  }

  /** Whether a pilot is driving, for this page or another. */
  get engaged() {
    return (this.#car.state.fresh?.mode ?? "manual") !== "manual";
  }

  /** The share of the car's limit that a pilot may use. */
  get speed() {
    return this.#speed ?? (this.#car.info?.simulated ? 1 : CAUTIOUS);
  }

  /** @param {string} name */
  choose(name) {
    if (!this.engaged) this.#name = name;
  }

  /** @param {{speed?: number, steeringOnly?: boolean}} change */
  adjust({ speed = this.speed, steeringOnly = this.steeringOnly }) {
    [this.#speed, this.steeringOnly] = [speed, steeringOnly];
    // Naming no pilot, this cannot restart one that the driver has just taken over from.
    if (this.engaged && this.#driver.seated) this.#ask("adjust the pilot", { adjust: true });
  }

  engage() {
    if (this.chosen) this.#ask("start the pilot", { mode: this.chosen.name });
  }

  /** Takes the car back, and brakes it. */
  disengage() {
    if (!this.#driver.seated) return;
    this.#driver.brakeBriefly();
    this.#car.ask("stop the pilot", "car.mode", { mode: "manual" });
  }

  /**
   * @param {Record<string, number>} values
   * @returns {Promise<boolean>} Whether the car took them.
   */
  async tune(values, save = false) {
    const pilot = await this.#car.ask("tune the pilot", `pilot.tune.${this.chosen?.name}`, { values, save });
    if (pilot) this.#pilots.set(pilot.name, pilot);
    return Boolean(pilot);
  }

  /**
   * @param {string} action
   * @param {object} body
   */
  async #ask(action, body) {
    const granted = await this.#driver.delegate(action, {
      ...body,
      speed: this.speed,
      steering_only: this.steeringOnly,
    });
    const state = this.#car.state.fresh;
    if (!granted && state && this.engaged) [this.#speed, this.steeringOnly] = [state.pilot_speed, state.steering_only];
  }
}
