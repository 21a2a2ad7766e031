/** @import { State } from "../../car/messages.js" */
/** @import { Context } from "../../main.js" */
/** @import { Trial } from "./session.js" */
import { REST } from "../../control/input.js";

/** Runs a trial for as long as a control is held. As one of the driver's sources, it lets go when they do. */
export class Prober {
  /** @type {Trial | null} */
  trial = null;
  value = 0;
  /** The pulse last asked for, or 0 at rest. */
  pulse = 0;
  /** Why the car would not run it. */
  error = "";

  #car;
  /** @type {number | undefined} */
  #pressedAt;
  #seat = 0;
  #seated = false;
  #asking = false;

  /** @param {Context} context */
  constructor({ car, driver }) {
    this.#car = car;
    driver.add(this);
    car.link.on("car.state", (state) => this.#answer(state));
    car.addEventListener("lost", () => {
      this.#seat = 0;
    });
  }

  /**
   * Makes an element a control: by pointer, or by Enter while it has the focus.
   * @param {HTMLElement} element
   */
  attach(element) {
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const lifted = new AbortController();
      for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
        addEventListener(type, ({ pointerId }) => pointerId === event.pointerId && lifted.abort(), lifted);
      }
      lifted.signal.addEventListener("abort", () => this.clear());
      this.#press();
    });
    element.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && this.#press());
    element.addEventListener("keyup", (event) => event.key === "Enter" && this.clear());
    element.addEventListener("blur", () => this.clear());
    element.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  read() {
    return REST;
  }

  clear() {
    this.#pressedAt = undefined;
  }

  async #press() {
    if (!this.trial) return;
    this.#pressedAt = performance.now();
    this.error = "";
    if (this.#seated || this.#asking) return;
    this.#asking = true;
    try {
      this.#seat = (await this.#car.link.request("car.calibrate")).driver;
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
      this.clear();
    }
    this.#asking = false;
  }

  /** @param {State} state */
  #answer({ status, driver, tick }) {
    const wasSeated = this.#seated;
    this.#seated = status === "calibrating" && driver === this.#seat;
    if (wasSeated && !this.#seated) this.clear();
    // The gate must first see the control at rest.
    this.pulse = this.#seated && wasSeated ? this.#pulseNow() : 0;
    if (!this.#seated || document.hidden) return;
    if (!this.trial) return this.#car.link.send("car.stop", { reason: "the calibration has moved on" });
    this.#car.link.send("drive.probe", { tick, output: this.pulse ? this.trial.output : "", pulse_us: this.pulse });
  }

  #pulseNow() {
    if (this.#pressedAt === undefined || !this.trial) return 0;
    let left = (performance.now() - this.#pressedAt) / 1000;
    const { moves } = this.trial;
    const move =
      moves.find(({ seconds }) => {
        left -= seconds;
        return left < 0;
      }) ?? moves[moves.length - 1];
    return move.pulse_us + move.per_unit * this.value;
  }
}
