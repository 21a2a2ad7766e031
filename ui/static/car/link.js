const BEAT_MS = 500;
/** Counting beats, not time, keeps a page that was busy from blaming the link. */
const DEAD_BEATS = 5;
const REQUEST_MS = 4000;
const RETRY_MS = { first: 200, most: 1500 };

/**
 * @typedef {object} Hooks
 * @property {() => boolean | Promise<boolean>} ready Says whether connecting is worth a try.
 * @property {() => void} [opened]
 * @property {() => void} [closed]
 */

/** One WebSocket to the car's event bus, which notices when it is dead and reconnects. */
export class Link {
  /** The round trip in milliseconds, once it is known. @type {number | undefined} */
  delay;
  open = false;

  #hooks;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<string, ((body: any) => void)[]>} */
  #listeners = new Map();
  /** @type {Map<string, {resolve: (body: any) => void, reject: (error: Error) => void}>} */
  #requests = new Map();
  #requestCount = 0;
  #silentBeats = 0;
  #retryMs = RETRY_MS.first;

  /** @param {Hooks} hooks */
  constructor(hooks) {
    this.#hooks = hooks;
    setInterval(() => this.#beat(), BEAT_MS);
    queueMicrotask(() => this.#connect());
  }

  /**
   * Listens to an address, on this connection and every later one.
   * @param {string} address
   * @param {(body: any) => void} listener
   */
  on(address, listener) {
    const others = this.#listeners.get(address) ?? [];
    this.#listeners.set(address, [...others, listener]);
    if (others.length === 0) this.#write({ type: "register", address });
  }

  /**
   * Sends now or never: nothing is queued for a later connection.
   * @param {string} address
   * @param {object} body
   */
  send(address, body) {
    this.#write({ type: "send", address, body });
  }

  /**
   * Resolves to the reply, or rejects with a message in plain words.
   * @param {string} address
   * @returns {Promise<any>}
   */
  request(address, body = {}, patience = REQUEST_MS) {
    if (!this.open) return Promise.reject(new Error("there is no link to the car"));
    const replyAddress = `reply.${++this.#requestCount}`;
    let timer = 0;
    return new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error("the car did not answer")), patience);
      this.#requests.set(replyAddress, { resolve, reject });
      this.#write({ type: "send", address, body, replyAddress });
    }).finally(() => {
      clearTimeout(timer);
      this.#requests.delete(replyAddress);
    });
  }

  /** @param {object} envelope */
  #write(envelope) {
    if (this.open) this.#socket?.send(JSON.stringify(envelope));
  }

  async #connect() {
    if (!(await this.#hooks.ready())) return this.#retry();
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/eventbus/websocket`);
    this.#socket = socket;
    this.#silentBeats = 0;
    socket.onclose = () => this.#drop();
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onopen = () => {
      this.open = true;
      this.#silentBeats = 0;
      for (const address of this.#listeners.keys()) this.#write({ type: "register", address });
      this.#hooks.opened?.();
    };
  }

  #retry() {
    setTimeout(() => this.#connect(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 1.5, RETRY_MS.most);
  }

  /** @param {{type: string, address?: string, body?: any, message?: string}} envelope */
  #receive({ type, address = "", body, message }) {
    this.#silentBeats = 0;
    this.#retryMs = RETRY_MS.first;
    const request = this.#requests.get(address);
    if (type === "rec") {
      request?.resolve(body);
      for (const listener of this.#listeners.get(address) ?? []) listener(body);
    } else if (type === "err") {
      const why = message || String(body);
      if (request) request.reject(new Error(why));
      else if (!address) console.warn(`The car refused a message: ${why}`);
    }
  }

  #beat() {
    if (!this.#socket) return;
    if (++this.#silentBeats > DEAD_BEATS) return this.#drop();
    const sent = performance.now();
    this.request("car.ping").then(
      () => {
        this.delay = performance.now() - sent;
      },
      () => {}, // Silence is counted above.
    );
  }

  /** Does not wait for the closing handshake, which a dead link never finishes. */
  #drop() {
    const socket = this.#socket;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    this.#socket = this.delay = undefined;
    this.open = false;
    for (const { reject } of this.#requests.values()) reject(new Error("the link to the car was lost"));
    this.#hooks.closed?.();
    this.#retry();
  }
}
