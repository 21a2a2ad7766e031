/** @import { Context, Panel } from "../../main.js" */
import { Latest } from "../../car/car.js";
import { find, html, mirror, onTap, setText } from "../../dom.js";

/**
 * @typedef {object} Cluster
 * @property {string} self
 * @property {string[]} nodes
 * @property {Record<string, string>} placement
 * @property {string[]} movable
 * @property {string[]} held
 * @property {Record<string, {round_trip_ms: number, note: string}>} links
 */

const STALE_MS = 3000;

/**
 * The machines, what runs on each, and what is held on the car.
 * @param {Context} context
 * @returns {Panel}
 */
export function placement({ car }) {
  const element = html`
    <div class="setting" id="placement">
      <h2>Machines</h2>
      <ul id="nodes" aria-label="Machines"></ul>
      <p id="nodes-hint">Run <code>carctl join</code> on a paired laptop, and the heavy work moves there.</p>
      <h2>Keep on the car</h2>
      <div id="holds" role="group" aria-label="Keep on the car"></div>
    </div>`;
  const [list, hint, holds] = ["#nodes", "#nodes-hint", "#holds"].map((selector) => find(element, selector));
  /** @type {Latest<Cluster>} */
  const latest = new Latest(car.link, "cluster.state");

  function holdButton() {
    const button = html`<button type="button"></button>`;
    onTap(button, () => {
      const verticle = button.textContent;
      car.ask(`move ${verticle}`, "cluster.hold", { verticle, held: button.getAttribute("aria-pressed") !== "true" });
    });
    return button;
  }

  return {
    element,
    update() {
      const cluster = latest.age < STALE_MS ? latest.last : undefined;
      hint.hidden = cluster?.nodes.length !== 1;
      if (!cluster) {
        list.replaceChildren();
        return;
      }
      mirror(list, cluster.nodes, nodeRow, (row, node) => describe(row, node, cluster));
      mirror(holds, cluster.movable, holdButton, (button, verticle) => {
        setText(button, verticle);
        button.setAttribute("aria-pressed", String(cluster.held.includes(verticle)));
      });
    },
  };
}

const nodeRow = () =>
  html`<li><strong></strong><span class="trip"></span><p class="runs"></p><p class="note"></p></li>`;

/**
 * @param {HTMLElement} row
 * @param {string} node
 * @param {Cluster} cluster
 */
function describe(row, node, { placement, links }) {
  const link = Object.hasOwn(links, node) ? links[node] : undefined;
  const runs = Object.keys(placement).filter((verticle) => placement[verticle] === node);
  setText(find(row, "strong"), node);
  setText(find(row, ".trip"), link ? `${link.round_trip_ms.toFixed(1)} ms round trip` : "the car");
  setText(find(row, ".runs"), runs.join(", ") || "Runs nothing for the car.");
  setText(find(row, ".note"), link?.note ? `It gets no new work: ${link.note}.` : "");
}
