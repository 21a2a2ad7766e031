/** @import { Car } from "../car/car.js" */
/** @import { Source } from "./input.js" */
import { Gamepads } from "./gamepads.js";
import { combine, REST, toCommand } from "./input.js";
import { Keyboard } from "./keyboard.js";

const HIDDEN = "the driver's page was hidden";
/** An ESC brakes for a second at most. */
const BRIEF_BRAKE_MS = 1000;

/** This page's claim on the driver's seat, and the only sender of its commands. */
export class Driver {
  gamepads = new Gamepads(this);
  /** What the controls asked for when they were last read. */
  input = REST;
  /** Whether a request to arm awaits its answer. */
  arming = false;

  #car;
  /** @type {Source[]} */
  #sources = [new Keyboard(this), this.gamepads];
  #seat = 0;
  /** Just after arming, the newest state may still show a free seat. */
  #seatUnseen = false;
  /** A stop that was asked for while arming, and may have overtaken it. @type {{reason?: string} | undefined} */
  #overtaken;
  /** One command may go between two states, which keeps a busy finger to 100 messages a second. */
  #maySendEarly = false;
  #brakeUntil = 0;

  /** @param {Car} car */
  constructor(car) {
    this.#car = car;
    car.link.on("car.state", () => {
      this.gamepads.poll();
      this.#seatUnseen = false;
      this.#command();
      this.#maySendEarly = true;
    });
    car.addEventListener("lost", () => {
      // A restarted car numbers its drivers afresh.
      this.#seat = 0;
      this.#clear();
    });

    // After any of these, the page may never hear that a key or finger was lifted.
    const clear = () => this.#clear();
    addEventListener("blur", clear);
    addEventListener("contextmenu", (event) => event.defaultPrevented || clear());
    addEventListener("orientationchange", clear);
    matchMedia("(orientation: portrait)").addEventListener("change", clear);
    addEventListener("pagehide", () => this.abandon(HIDDEN));
    document.addEventListener("visibilitychange", () => (document.hidden ? this.abandon(HIDDEN) : clear()));
  }

  /** Whether this page holds the seat. */
  get seated() {
    return this.#seat !== 0 && this.#seat === this.#car.state.last?.driver;
  }

  /** Whether the seat is there for the asking. */
  get seatIsFree() {
    return this.#car.state.fresh?.driver === 0;
  }

  /** @param {Source} source */
  add(source) {
    this.#sources.push(source);
  }

  /**
   * Asks for a pilot, or changes how it drives.
   * @param {string} action
   * @param {object} mode
   */
  delegate(action, mode) {
    this.#brakeUntil = 0; // A brake would take the car straight back.
    return this.#car.ask(action, "car.mode", mode);
  }

  async arm() {
    if (this.arming || !this.seatIsFree || document.hidden) return;
    this.arming = true;
    this.#overtaken = undefined;
    const seat = await this.#car.ask("arm", "car.arm");
    this.arming = false;
    if (!seat) return;
    this.#seat = seat.driver;
    this.#seatUnseen = true;
    if (this.#overtaken) this.#car.link.send("car.stop", this.#overtaken);
    else this.#command();
  }

  /**
   * Stops the car, whoever drives it.
   * @param {string} [reason]
   */
  stop(reason) {
    this.#car.link.send("car.stop", { reason });
    if (this.arming) this.#overtaken = { reason };
    this.#clear();
  }

  /**
   * Lets go of the controls, and stops the car if this page drives it.
   * @param {string} reason
   */
  abandon(reason) {
    if (this.seated || this.arming || this.#seatUnseen) this.stop(reason);
    else this.#clear();
  }

  /** Brakes for a moment, or until the person gives throttle. Under a pilot, it takes over. */
  brakeBriefly() {
    this.#brakeUntil = performance.now() + BRIEF_BRAKE_MS;
    this.#command();
  }

  /** Sends a changed input without waiting for the next state. */
  changed() {
    if (!this.#maySendEarly) return;
    this.#maySendEarly = false;
    this.#command();
  }

  #clear() {
    for (const source of this.#sources) source.clear();
    this.#command();
  }

  #command() {
    this.input = combine(this.#sources.map((source) => source.read()));
    if (this.input.throttle !== 0) this.#brakeUntil = 0;
    if (performance.now() < this.#brakeUntil) this.input = { ...this.input, brake: 1 };
    const state = this.#car.state.fresh;
    // The gate arms only once it has seen the throttle at rest, so a free seat gets commands too.
    if (!state || document.hidden || !(this.seated || this.seatIsFree)) return;
    // A brake must not hide a held throttle from a gate that is deciding whether to arm.
    const command = state.status === "disarmed" ? this.input : toCommand(this.input);
    this.#car.link.send("drive.manual", { tick: state.tick, ...command });
  }
}
