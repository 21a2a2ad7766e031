import { find, html, onTap, setText } from "../../dom.js";

/**
 * @typedef {object} Step One request of a chain.
 * @property {number} depth
 * @property {string} node
 * @property {string} from
 * @property {string} address
 * @property {string} to
 * @property {number} took In nanoseconds.
 * @property {boolean} [open]
 * @property {string} [error]
 */

const MAX_STEPS = 200;
const MAX_INDENT = 8;

/** Follows the next request that anybody makes to an address, through every node. It sends nothing to the bus. */
export function tracer() {
  const element = html`
    <div id="trace">
      <button type="button">Trace the next request</button>
      <p role="status"></p>
      <ol aria-label="The chain of requests"></ol>
    </div>`;
  const [button, note, chain] = ["button", "p", "ol"].map((selector) => find(element, selector));
  let address = "";
  let waiting = new AbortController();
  waiting.abort();

  /** @param {string} text @param {Step[]} steps */
  function show(text, steps = []) {
    setText(note, text);
    chain.replaceChildren(...steps.slice(0, MAX_STEPS).map(row));
  }

  onTap(button, async () => {
    if (!waiting.signal.aborted) return;
    const wait = new AbortController();
    waiting = wait;
    show(`Waiting for a request to ${address}…`);
    try {
      const response = await fetch(`/inspect/trace?${new URLSearchParams({ address })}`, { signal: wait.signal });
      /** @type {{trace?: Step[], error?: string}} */
      const { trace = [], error } = response.ok ? await response.json() : { error: await response.text() };
      show(error ?? `Traced ${trace.length} ${trace.length === 1 ? "step" : "steps"}.`, trace);
    } catch {
      if (!wait.signal.aborted) show("The car does not answer.");
    }
    wait.abort();
  });

  return {
    element,
    /** @param {string} chosen */
    choose(chosen) {
      address = chosen;
      waiting.abort();
      show("");
    },
  };
}

/** @param {Step} step */
function row({ depth, node, from, address, to, took, open, error }) {
  const item = html`<li><code></code><span></span><span class="path"></span></li>`;
  item.style.marginLeft = `${8 * Math.min(depth, MAX_INDENT)}px`;
  setText(find(item, "code"), address);
  setText(find(item, "span"), open ? "no answer yet" : `${(took / 1e6).toFixed(2)} ms`);
  setText(find(item, ".path"), `on ${node}: ${from} → ${to || "nobody"}${error ? ` (${error})` : ""}`);
  return item;
}
