/** @typedef {{tick: number, bitmap: ImageBitmap}} Picture */

/** A socket that is silent for this long may be dead. */
const PATIENCE_MS = 8000;
const RETRY_MS = 1000;

/** The camera's pictures, one at a time, for as long as they are wanted. */
export class Feed {
  #show;
  /** @type {Worker | undefined} */
  #receiver;
  #renewAt = 0;

  /** @param {(picture: Picture) => void} show */
  constructor(show) {
    this.#show = show;
  }

  /**
   * Call this often: it also reconnects.
   * @param {boolean} wanted
   */
  keep(wanted) {
    if (wanted && performance.now() < this.#renewAt) return;
    this.#receiver?.terminate();
    this.#receiver = wanted ? this.#connect() : undefined;
    this.#renewAt = wanted ? performance.now() + PATIENCE_MS : 0;
  }

  #connect() {
    const receiver = new Worker(new URL("receiver.js", import.meta.url), { type: "module" });
    receiver.onmessage = ({ data }) => {
      this.#renewAt = performance.now() + (data ? PATIENCE_MS : RETRY_MS);
      if (!data) return;
      receiver.postMessage("next");
      this.#show(data);
      data.bitmap.close();
    };
    return receiver;
  }
}
