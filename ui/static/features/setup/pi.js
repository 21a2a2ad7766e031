/** @import { Context, Panel } from "../../main.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { refusal } from "./session.js";

// The bodies are those of topic/pi.go.
/** @typedef {{managed: boolean, reason: string, wifi: boolean, host: string, network: string, hotspot: boolean, busy: string, problem: string}} Pi */
/** @typedef {{ssid: string, signal: number, secured: boolean, known: boolean}} Network */

const REFRESH_MS = 2000;
/** Looking for networks takes up to ten seconds. */
const PATIENCE_MS = 15_000;
const CONFIRM_MS = 4000;

/**
 * The Raspberry Pi under the car: its Wi-Fi, and its power.
 * @param {Context} context
 * @returns {Panel}
 */
export function pi({ car }) {
  const element = html`
    <div class="setting pi">
      <h2>Raspberry Pi</h2>
      <p id="pi-status"></p>
      <form hidden>
        <button type="button" id="wifi-scan">Look for networks</button>
        <div id="wifi-networks" class="choices"></div>
        <label>Network <input id="wifi-name" required maxlength="32" autocapitalize="none" autocomplete="off"></label>
        <label>Password <input id="wifi-password" type="password" maxlength="63" autocomplete="off"></label>
        <label class="tick"><input id="wifi-hidden" type="checkbox"> It is a hidden network</label>
        <button id="wifi-join">Join this network</button>
      </form>
      <button type="button" id="pi-shutdown" hidden></button>
      <p id="pi-notice" class="refusal" role="status"></p>
    </div>`;
  const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (find(element, `#wifi-${name}`));
  /** @type {Pi | undefined} */
  let status;
  let notice = "";
  let askedAt = -Infinity;
  let confirmUntil = 0;

  /**
   * @param {string} address
   * @param {object} body
   * @param {(reply: any) => string} done Returns what to tell the owner.
   */
  async function ask(address, body, done) {
    notice = "Working…";
    notice = await car.link.request(address, body, PATIENCE_MS).then(done, (error) => refusal(error.message));
  }

  /** @param {Network} network */
  function networkButton({ ssid, signal, secured, known }) {
    const button = html`<button type="button"><b></b><small></small></button>`;
    setText(find(button, "b"), ssid);
    const facts = [signal > 0 ? `Signal ${signal}%` : "Not seen", known && "saved", signal > 0 && !secured && "open"];
    setText(find(button, "small"), facts.filter(Boolean).join(", "));
    onTap(button, () => {
      field("name").value = ssid;
      field("password").focus();
    });
    return button;
  }

  onTap(find(element, "#wifi-scan"), () =>
    ask("pi.wifi.list", {}, ({ networks }) => {
      find(element, "#wifi-networks").replaceChildren(...(networks ?? []).map(networkButton));
      return networks?.length ? "" : "No network was seen. Type its name.";
    }),
  );
  find(element, "form").addEventListener("submit", (event) => {
    event.preventDefault();
    const ssid = field("name").value;
    ask("pi.wifi.join", { ssid, password: field("password").value, hidden: field("hidden").checked }, () => {
      field("password").value = "";
      const address = `http://${status?.host}${location.port && `:${location.port}`}/`;
      return `The car is moving to ${ssid}. Join that network too, and open ${address}. If it cannot join, it is back within a minute.`;
    });
  });
  onTap(find(element, "#pi-shutdown"), () => {
    const confirmed = performance.now() < confirmUntil;
    confirmUntil = confirmed ? 0 : performance.now() + CONFIRM_MS;
    if (confirmed)
      ask("pi.shutdown", {}, () => "Shutting down. Unplug the battery once the green light has stopped flashing.");
  });

  function refresh() {
    askedAt = performance.now();
    car.link.request("pi.status").then(
      (/** @type {Pi} */ now) => {
        if (now.problem !== status?.problem && now.problem) notice = now.problem;
        status = now;
      },
      () => {}, // The link's state is shown elsewhere.
    );
  }

  return {
    element,
    update() {
      element.hidden = car.info?.simulated ?? true;
      if (element.offsetParent && performance.now() - askedAt > REFRESH_MS) refresh();
      setText(find(element, "#pi-status"), status ? describe(status) : "");
      setText(find(element, "#pi-notice"), notice);
      find(element, "form").hidden = !status?.wifi;
      find(element, "#pi-shutdown").hidden = !status?.managed;
      setText(find(element, "#pi-shutdown"), performance.now() < confirmUntil ? "Tap again to shut down" : "Shut down");
    },
  };
}

/** @param {Pi} pi */
function describe({ reason, busy, network, hotspot }) {
  if (busy) return `Busy: ${busy}.`;
  if (reason) return `Not available: ${reason}.`;
  if (!network) return "The car is on no Wi-Fi.";
  return hotspot ? `The car is offering its own hotspot, ${network}.` : `The car is on ${network}.`;
}
