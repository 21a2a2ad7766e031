/**
 * @typedef {{from: string, address: string, count: number}} Flow
 * @typedef {{address: string, consumers: string[] | null, dropped: number}} Address
 * @typedef {{seconds: number, flows: Flow[], addresses: Address[], sample?: string, hidden?: boolean}} Report
 */
/**
 * @typedef {object} Route What passes through one address.
 * @property {string} address
 * @property {Map<string, number>} senders Each one's messages a second.
 * @property {string[]} consumers
 * @property {number} rate
 * @property {number} dropped
 */

const TIMEOUT_MS = 4000;

/** Asks the car for its counts, and turns two answers into rates. The car counts only while it is asked. */
export class Meter {
  /** @type {Report | undefined} */
  #last;

  /** @param {string} address The one whose latest message is wanted. */
  async read(address) {
    const abort = new AbortController();
    setTimeout(() => abort.abort(), TIMEOUT_MS);
    const response = await fetch(`/inspect/traffic?${new URLSearchParams({ address })}`, { signal: abort.signal });
    if (!response.ok) throw new Error(await response.text());
    /** @type {Report} */
    const report = await response.json();
    const before = this.#last && this.#last.seconds < report.seconds ? this.#last : undefined;
    this.#last = report;
    return { routes: routesOf(report, before), sample: report.sample, hidden: report.hidden };
  }

  forget() {
    this.#last = undefined;
  }
}

/**
 * @param {Report} now
 * @param {Report | undefined} before
 * @returns {Route[]}
 */
function routesOf(now, before) {
  const key = (/** @type {Flow} */ flow) => JSON.stringify([flow.from, flow.address]);
  const counted = new Map(before?.flows.map((flow) => [key(flow), flow.count]));
  const seconds = now.seconds - (before?.seconds ?? 0);
  const known = new Map(now.addresses.map((entry) => [entry.address, entry]));
  /** @type {Map<string, Route>} */
  const routes = new Map();
  for (const flow of now.flows) {
    const { address } = flow;
    const { consumers, dropped = 0 } = known.get(address) ?? {};
    const route = routes.get(address) ?? { address, senders: new Map(), consumers: consumers ?? [], rate: 0, dropped };
    const rate = Math.max(flow.count - (counted.get(key(flow)) ?? 0), 0) / seconds;
    route.senders.set(flow.from, rate);
    route.rate += rate;
    routes.set(address, route);
  }
  return [...routes.values()];
}
