/** @import { Panel } from "../../main.js" */
/** @import { Route } from "./meter.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { draw } from "./diagram.js";
import { Meter } from "./meter.js";
import { tracer } from "./trace.js";

// Commands share this thread and the Wi-Fi, so the view changes only this often.
const REFRESH_MS = 1000;
const MAX_ROWS = 200;

/**
 * Who sends what to whom on the car's bus.
 * @returns {Panel}
 */
export function traffic() {
  const element = html`
    <div class="setting" id="traffic">
      <h2>Messages</h2>
      <button type="button" id="traffic-show" aria-expanded="false">Show who sends what</button>
      <div id="traffic-view" hidden>
        <p id="traffic-note" role="status"></p>
        <p class="sides" aria-hidden="true"><span>From</span><span>To</span></p>
        <svg role="img" aria-label="Senders, joined to their consumers. The list below says the same."></svg>
        <ul aria-label="Addresses"></ul>
      </div>
    </div>`;
  const [show, view, note, list] = ["#traffic-show", "#traffic-view", "#traffic-note", "ul"].map((selector) =>
    find(element, selector),
  );
  const svg = /** @type {Element} */ (element.querySelector("svg"));
  const meter = new Meter();
  const trace = tracer();
  /** @type {Map<string, Route>} */
  let routes = new Map();
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  let chosen = "";
  let contents = "";
  let due = 0;
  let asking = false;

  /** @param {string} address */
  function row(address) {
    const item = html`
      <li>
        <button type="button"><code></code><span class="rate"></span><span class="path"></span></button>
        <pre hidden></pre>
      </li>`;
    onTap(find(item, "button"), () => {
      [chosen, contents, due] = [address === chosen ? "" : address, "Waiting for a message…", 0];
      trace.choose(chosen);
      render();
    });
    rows.set(address, item);
    return item;
  }

  function render() {
    draw(svg, [...routes.values()], chosen);
    // Each address keeps its row, so that a new one does not move the focus to another.
    for (const [address, item] of rows) {
      if (!routes.has(address)) {
        rows.delete(address);
        item.remove();
      }
    }
    for (const [i, { address, senders, consumers, rate, dropped }] of [...routes.values()].entries()) {
      const item = rows.get(address) ?? row(address);
      if (list.children[i] !== item) list.insertBefore(item, list.children[i] ?? null);
      const losses = dropped > 0 ? `, ${dropped} dropped` : "";
      setText(find(item, "code"), address);
      setText(find(item, ".rate"), `${rate.toFixed(rate > 0 && rate < 10 ? 1 : 0)}/s${losses}`);
      setText(find(item, ".path"), `${[...senders.keys()].join(", ")} → ${consumers.join(", ") || "nobody"}`);
      find(item, "button").setAttribute("aria-expanded", String(address === chosen));
      find(item, "pre").hidden = address !== chosen;
      setText(find(item, "pre"), address === chosen ? contents : "");
      if (address === chosen && trace.element.parentElement !== item) item.append(trace.element);
    }
    if (!chosen) trace.element.remove();
  }

  async function refresh() {
    const asked = chosen;
    [asking, due] = [true, performance.now() + REFRESH_MS];
    try {
      const { routes: all, sample, hidden } = await meter.read(asked);
      routes = new Map(all.slice(0, MAX_ROWS).map((route) => [route.address, route]));
      if (asked === chosen && hidden) contents = "These messages are never shown.";
      if (asked === chosen && sample) contents = spaced(sample);
      const shown = all.length > MAX_ROWS ? `The first ${MAX_ROWS} of ${all.length} addresses. ` : "";
      setText(note, all.length > 0 ? `${shown}Choose an address to see its messages.` : "Listening…");
    } catch {
      routes = new Map();
      setText(note, "The car does not answer.");
    }
    asking = false;
    render();
  }

  onTap(show, () => {
    view.hidden = !view.hidden;
    show.setAttribute("aria-expanded", String(!view.hidden));
  });

  return {
    element,
    update() {
      if (view.hidden || document.hidden || !view.offsetParent) meter.forget();
      else if (!asking && performance.now() >= due) refresh();
    },
  };
}

/**
 * Puts each field on its own line, and leaves text that was cut short as it is.
 * @param {string} json
 */
function spaced(json) {
  try {
    const body = JSON.parse(json);
    const fields = body?.constructor === Object ? Object.entries(body) : [];
    return fields.map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join("\n") || JSON.stringify(body);
  } catch {
    return json;
  }
}
