/** @import { Battery, Board, Info, Odometry, Range, Scan, Sensors, State, Track, Truth } from "./messages.js" */
import { Link } from "./link.js";
import { Pairing } from "./pairing.js";

const FRESH_MS = 600;
const NOTICE_MS = 5000;
const DESCRIBE_RETRY_MS = 1000;

/**
 * The newest message on an address.
 * @template T
 */
export class Latest {
  /** @type {T | undefined} */
  last;
  #at = -Infinity;

  /**
   * @param {Link} link
   * @param {string} address
   */
  constructor(link, address) {
    link.on(address, (body) => {
      this.last = body;
      this.#at = performance.now();
    });
  }

  /** Milliseconds since it came. */
  get age() {
    return performance.now() - this.#at;
  }

  /** The message, unless it is too old to be shown as the present. */
  get fresh() {
    return this.age < FRESH_MS ? this.last : undefined;
  }
}

/** All that the page knows of the car. It fires "lost" when the link drops. */
export class Car extends EventTarget {
  pairing = new Pairing();

  /** Carries steering, and so only small messages. @type {Link} */
  link = new Link({
    ready: () => this.pairing.check(),
    opened: () => this.#describe(),
    closed: () => this.dispatchEvent(new Event("lost")),
  });
  /** Carries large messages, so that no command waits behind one. */
  bulk = new Link({ ready: () => this.link.open });

  /** @type {Latest<State>} */
  state = new Latest(this.link, "car.state");
  /** @type {Latest<Truth>} */
  truth = new Latest(this.link, "sim.truth");
  /** @type {Latest<Odometry>} */
  odometry = new Latest(this.link, "sensor.odometry");
  /** @type {Latest<Scan>} */
  scan = new Latest(this.bulk, "sensor.scan");
  /** @type {Latest<Range>} */
  sonar = new Latest(this.link, "sensor.range");
  /** @type {Latest<Battery>} */
  battery = new Latest(this.link, "sensor.battery");
  /** @type {Latest<Board>} */
  board = new Latest(this.link, "sensor.board");
  /** @type {Latest<Sensors>} */
  sensors = new Latest(this.link, "sensor.status");

  /** @type {Info | undefined} */
  info;
  /** Only a simulated car has one. @type {Track | undefined} */
  track;

  #notice = { text: "", until: 0 };

  /** Measured speed in m/s, if the car has a way to know it. */
  get speed() {
    return (this.odometry.fresh ?? this.truth.fresh)?.speed;
  }

  /** @param {string} sensor As its table in car.toml is named. */
  has(sensor) {
    return this.sensors.last?.sensors.some((state) => state.sensor === sensor) ?? false;
  }

  /** Why the last request failed, for a few seconds. */
  get notice() {
    return performance.now() < this.#notice.until ? this.#notice.text : "";
  }

  /**
   * Makes a request for a person. A failure becomes the notice, and resolves to undefined.
   * @param {string} action What was tried, to follow "Cannot".
   * @param {string} address
   */
  async ask(action, address, body = {}) {
    this.#notice.until = 0;
    try {
      return await this.link.request(address, body);
    } catch (error) {
      const text = `Cannot ${action}: ${/** @type {Error} */ (error).message}`;
      this.#notice = { text, until: performance.now() + NOTICE_MS };
    }
  }

  /** Asks on every connection, since the car may have come back as another. */
  async #describe() {
    try {
      /** @type {Info} */
      const info = await this.link.request("car.info");
      this.track = info.simulated ? await this.link.request("sim.track") : undefined;
      this.info = info;
    } catch {
      setTimeout(() => this.link.open && this.#describe(), DESCRIBE_RETRY_MS);
    }
  }
}
