import { find, html, setText } from "../../dom.js";

/**
 * @typedef {object} Moment
 * @property {number} tick
 * @property {string} status
 * @property {string} [reason]
 * @property {string} mode
 * @property {number} throttle
 * @property {number} brake
 * @property {number} delay_ms
 * @property {number} volts
 * @property {number} distance
 */
/**
 * @typedef {object} Measure
 * @property {string} label
 * @property {(moment: Moment) => number | undefined} of Undefined where there was no reading.
 * @property {(value: number, moment: Moment) => string} text
 * @property {number} span The least range to plot, so that noise does not look like trouble.
 * @property {boolean} [floats] The plot need not reach zero.
 */

/** @type {(value: number) => string} */
const percent = (value) => `${Math.round(100 * value)}%`;

/** @type {Measure[]} */
export const MEASURES = [
  {
    label: "Throttle",
    of: (m) => m.throttle,
    text: (value, { brake }) => (brake > 0 ? `brake ${percent(brake)}` : percent(value)),
    span: 0.3,
  },
  { label: "Link delay", of: (m) => m.delay_ms, text: (ms) => `${Math.round(ms)} ms`, span: 250 },
  { label: "Battery", of: (m) => m.volts || undefined, text: (v) => `${v.toFixed(2)} V`, span: 1, floats: true },
  { label: "Distance ahead", of: (m) => m.distance || undefined, text: (m) => `${m.toFixed(2)} m`, span: 2 },
];

/**
 * One measure over time, with its value at the cursor.
 * @param {Measure} measure
 */
export function trace({ label, of, text, span, floats }) {
  const element = html`
    <div class="trace">
      <span></span><b></b>
      <svg viewBox="0 0 1000 100" preserveAspectRatio="none" aria-hidden="true"><path/></svg>
    </div>`;
  setText(find(element, "span"), label);

  return {
    element,
    /**
     * @param {Moment[]} moments
     * @param {(tick: number) => number} share How far across the plot a tick lies.
     */
    draw(moments, share) {
      const values = moments.map(of);
      const known = values.filter((value) => value !== undefined);
      const most = Math.max(...known);
      const low = Math.min(...known, floats ? most - span : 0);
      const range = Math.max(most - low, span);
      const steps = values.map((value, i) => {
        if (value === undefined) return "";
        const [x, y] = [1000 * share(moments[i].tick), 100 - (100 * (value - low)) / range];
        return `${values[i - 1] === undefined ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}`;
      });
      element.querySelector("path")?.setAttribute("d", steps.join(""));
    },
    /** @param {Moment} moment */
    show(moment) {
      const value = of(moment);
      setText(find(element, "b"), value === undefined ? "no reading" : text(value, moment));
    },
  };
}
