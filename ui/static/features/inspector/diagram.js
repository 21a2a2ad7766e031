/** @import { Route } from "./meter.js" */

const WIDTH = 324;
const ROW = 20;
const LABEL = 104;
const MAX_LETTERS = 16;
const MAX_WIRES = 300;

/**
 * Draws senders on the left, consumers on the right, and a wire between those
 * that talk: the thicker, the more messages. The chosen address's wires stand out.
 * @param {Element} svg
 * @param {Route[]} routes
 * @param {string} chosen
 */
export function draw(svg, routes, chosen) {
  const wires = routes
    .flatMap(({ address, senders, consumers }) =>
      [...senders].flatMap(([from, rate]) => consumers.map((to) => ({ from, to, rate, lit: address === chosen }))),
    )
    .sort((a, b) => Number(a.lit) - Number(b.lit))
    .slice(-MAX_WIRES);
  const [senders, consumers] = [wires.map(({ from }) => from), wires.map(({ to }) => to)].map((names) =>
    [...new Set(names)].sort(),
  );
  const height = ROW * Math.max(senders.length, consumers.length);
  const level = (/** @type {string[]} */ column, /** @type {string} */ name) =>
    ((column.indexOf(name) + 0.5) * height) / column.length;

  const curves = wires.map(({ from, to, rate, lit }) => {
    const [start, end] = [level(senders, from), level(consumers, to)];
    return shape("path", lit, {
      d: `M${LABEL} ${start}C${WIDTH / 2} ${start} ${WIDTH / 2} ${end} ${WIDTH - LABEL} ${end}`,
      "stroke-width": 0.6 + 1.5 * Math.log10(1 + rate),
    });
  });
  const labels = (/** @type {string[]} */ column, /** @type {"from" | "to"} */ side) =>
    column.map((name) => {
      const lit = wires.some((wire) => wire.lit && wire[side] === name);
      const place = side === "from" ? { x: LABEL - 6, "text-anchor": "end" } : { x: WIDTH - LABEL + 6 };
      const text = shape("text", lit, { ...place, y: level(column, name) });
      text.textContent = name.length > MAX_LETTERS ? `${name.slice(0, MAX_LETTERS - 1)}…` : name;
      return text;
    });
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${Math.max(height, 1)}`);
  svg.replaceChildren(...curves, ...labels(senders, "from"), ...labels(consumers, "to"));
}

/**
 * @param {string} tag
 * @param {boolean} lit
 * @param {object} attributes
 */
function shape(tag, lit, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.classList.toggle("lit", lit);
  return element;
}
