/** @import { Context, Panel } from "../../main.js" */
import { Latest } from "../../car/car.js";
import { find, html, onTap, setText } from "../../dom.js";
import { SENSOR_NAMES } from "./list.js";

/**
 * @typedef {object} Faults
 * @property {boolean} link_loss
 * @property {number} delay_ms
 * @property {string[] | null} dropout
 * @property {boolean} slippery
 * @property {boolean} flat_battery
 * @property {boolean} under_voltage
 */

/**
 * @typedef {object} Switch
 * @property {string} label
 * @property {(faults: Faults) => boolean} isOn
 * @property {(faults: Faults, on: boolean) => Partial<Faults>} change
 * @property {string} [needs] The sensor without which it would do nothing.
 */

const DELAY_MS = 150;

/** @type {(key: keyof Faults, label: string, needs?: string) => Switch} */
const flag = (key, label, needs) => ({
  label,
  needs,
  isOn: (faults) => Boolean(faults[key]),
  change: (_, on) => ({ [key]: on }),
});

/** @type {Switch[]} */
const SWITCHES = [
  flag("link_loss", "Link loss"),
  { ...flag("delay_ms", "Delay"), change: (_, on) => ({ delay_ms: on ? DELAY_MS : 0 }) },
  flag("slippery", "Slippery floor"),
  flag("flat_battery", "Flat battery", "battery"),
  flag("under_voltage", "Under-voltage"),
  ...Object.entries(SENSOR_NAMES).map(
    /** @returns {Switch} */
    ([sensor, name]) => ({
      label: `${name} fails`,
      needs: sensor,
      isOn: ({ dropout }) => dropout?.includes(sensor) ?? false,
      change: ({ dropout }, on) => ({
        dropout: [...(dropout ?? []).filter((other) => other !== sensor), ...(on ? [sensor] : [])],
      }),
    }),
  ),
];

/**
 * The simulator's mishaps. They are buttons, so that the keys keep driving.
 * @param {Context} context
 * @returns {Panel}
 */
export function faults({ car }) {
  const element = html`
    <div class="setting" hidden>
      <h2>Simulate a fault</h2>
      <div id="faults"></div>
    </div>`;
  /** @type {Latest<Faults>} */
  const inForce = new Latest(car.link, "sim.faults");
  const buttons = SWITCHES.map(({ label, isOn, change }) => {
    const button = find(element, "#faults").appendChild(html`<button type="button"></button>`);
    setText(button, label);
    onTap(button, () => {
      const now = inForce.last;
      if (now) car.ask("switch the fault", "sim.faults.set", { ...now, ...change(now, !isOn(now)) });
    });
    return button;
  });

  return {
    element,
    update() {
      const now = car.track && inForce.last;
      element.hidden = !now;
      if (!now) return;
      for (const [index, { isOn, needs }] of SWITCHES.entries()) {
        buttons[index].hidden = needs !== undefined && !car.has(needs);
        buttons[index].setAttribute("aria-pressed", String(isOn(now)));
      }
    },
  };
}
