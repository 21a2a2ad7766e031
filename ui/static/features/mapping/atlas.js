/** @import { Car } from "../../car/car.js" */
/** @import { Point } from "../../car/messages.js" */
import { Latest } from "../../car/car.js";

/**
 * @typedef {object} Maps
 * @property {string} refusal
 * @property {string} making
 * @property {number} travelled
 * @property {string} note
 * @property {boolean} has_map
 * @property {string} using
 * @property {boolean} given
 * @property {Pose | null} pose
 * @property {number} picture
 */
/** @typedef {{x: number, y: number, yaw: number}} Pose */
/** @typedef {{name: string, uses_map: boolean, line: number, refusal: string}} Pilot */
/** @typedef {{image: ImageBitmap, origin: Pose, resolution: number, path: Point[]}} Picture */
/** @typedef {{points: Point[] | null, speeds: number[] | null}} Line */

const RETRY_MS = 1000;

/**
 * Something that is fetched again when its version changes, one request at a time.
 * @template T
 */
class Fetched {
  /** @type {T | undefined} */
  value;
  /** @type {unknown} */
  #version;
  #busyUntil = 0;

  /**
   * @param {unknown} version
   * @param {() => Promise<T | undefined>} fetch
   */
  async want(version, fetch) {
    if (version === this.#version || performance.now() < this.#busyUntil) return;
    this.#busyUntil = Infinity;
    try {
      this.value = await fetch();
      this.#version = version;
      this.#busyUntil = 0;
    } catch {
      this.#busyUntil = performance.now() + RETRY_MS;
    }
  }

  forget() {
    this.#version = undefined;
  }
}

/** All that the page knows of the car's maps. None of it travels with the steering. */
export class Atlas {
  /** @type {Fetched<Picture>} */
  picture = new Fetched();
  /** @type {Fetched<Line>} */
  line = new Fetched();
  /** @type {Fetched<string[]>} */
  names = new Fetched();
  /** The pilots that use a map. @type {Map<string, Pilot>} */
  pilots = new Map();

  #car;
  /** @type {Latest<Maps>} */
  #status;
  /** @type {Latest<Pose>} */
  #mapped;
  /** @type {Latest<Pose>} */
  #found;

  /** @param {Car} car */
  constructor(car) {
    this.#car = car;
    const { bulk } = car;
    this.#status = new Latest(bulk, "map.status");
    this.#mapped = new Latest(bulk, "map.pose");
    this.#found = new Latest(bulk, "pilot.pose");
    bulk.on("pilot.status", (/** @type {Pilot} */ pilot) => pilot.uses_map && this.pilots.set(pilot.name, pilot));
    // A restarted car counts its versions afresh.
    car.addEventListener("lost", () => {
      for (const fetched of [this.picture, this.line, this.names]) fetched.forget();
    });
  }

  get status() {
    return this.#status.last;
  }

  get pose() {
    return this.status?.making
      ? this.#mapped.last
      : (this.#found.fresh ?? this.#mapped.fresh ?? this.status?.pose ?? undefined);
  }

  /** Whether a pilot is steering by the map. */
  get inUse() {
    return this.pilots.has(this.#car.state.last?.mode ?? "");
  }

  /** The pilot whose line is shown. */
  get pilot() {
    return this.pilots.get(this.#car.state.last?.mode ?? "") ?? this.pilots.get("raceline");
  }

  /** Fetches what has changed. Call it only while the map is in view. */
  refresh() {
    const { status, pilot } = this;
    const { bulk } = this.#car;
    if (!status || !bulk.open) return;
    const subject = `${status.making}/${status.using}`;
    this.picture.want(`${subject}/${status.picture}`, async () => decode(await bulk.request("map.view")));
    this.names.want(subject, async () => (await bulk.request("map.list")).names);
    if (pilot) this.line.want(`${subject}/${pilot.name}/${pilot.line}`, () => bulk.request(`pilot.line.${pilot.name}`));
  }
}

/** @param {{png: string | null, origin: Pose, resolution: number, path: Point[] | null}} reply */
async function decode({ png, origin, resolution, path }) {
  if (!png) return undefined;
  const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes], { type: "image/png" }));
  return { image, origin, resolution, path: path ?? [] };
}
