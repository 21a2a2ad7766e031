const TIMEOUT_MS = 4000;

/** @typedef {{link: string, qr: string[], local: boolean}} Invitation */

/** Trades the secret in a pairing link for the car's cookie, and knows whether the car accepts it. */
export class Pairing {
  /** True only once the car has said so: a car out of reach says nothing. */
  needed = false;
  /** Whether the car turned down the last secret that was offered. */
  refused = false;
  /** What a second phone needs. @type {Invitation | undefined} */
  invitation;

  /** A secret that the car has not yet answered. */
  #secret = "";

  constructor() {
    this.#takeFromAddressBar();
    addEventListener("hashchange", () => {
      this.#takeFromAddressBar();
      this.check();
    });
  }

  /**
   * Pairs with what a person pasted.
   * @param {string} text A pairing link, or the secret alone.
   */
  offer(text) {
    this.#secret = secretIn(text) ?? text.trim();
    return this.check();
  }

  /** Resolves to whether the car is in reach and knows this browser. */
  async check() {
    try {
      if (this.#secret) await this.#pair(this.#secret);
      const response = await ask({});
      this.needed = response.status === 401;
      if (response.ok) this.invitation = await response.json();
      return response.ok;
    } catch {
      return false;
    }
  }

  /** @param {string} secret */
  async #pair(secret) {
    const fitsHeader = /^[ -~]+$/.test(secret);
    this.refused = !fitsHeader || !(await ask({ method: "POST", headers: { Authorization: `Bearer ${secret}` } })).ok;
    if (this.#secret === secret) this.#secret = "";
  }

  #takeFromAddressBar() {
    const secret = secretIn(location.hash);
    if (secret === null) return;
    this.#secret = secret;
    history.replaceState(null, "", location.pathname + location.search);
  }
}

/** @param {string} link */
function secretIn(link) {
  return new URLSearchParams(link.trim().split("#")[1]).get("token");
}

/** @param {RequestInit} options */
function ask(options) {
  const abort = new AbortController();
  setTimeout(() => abort.abort(), TIMEOUT_MS);
  return fetch("/pair", { ...options, cache: "no-store", signal: abort.signal });
}
