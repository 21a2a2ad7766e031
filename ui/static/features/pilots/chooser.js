/** @import { Context, Panel } from "../../main.js" */
/** @import { Hangar } from "./hangar.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { sentence } from "../../panels/status.js";
import { slider } from "./slider.js";

/**
 * Chooses a pilot, and how much of the driving it does.
 * @param {Context} context
 * @param {Hangar} hangar
 * @returns {Panel}
 */
export function chooser({ driver }, hangar) {
  const element = html`
    <div class="setting">
      <h2>Pilot</h2>
      <div class="pilot-names"></div>
      <p id="pilot-summary"></p>
      <p id="pilot-refusal"></p>
      <button type="button" id="steering-only">Steering only: you work the throttle</button>
    </div>`;
  const names = find(element, ".pilot-names");
  const steeringOnly = find(element, "#steering-only");
  const watching = () => hangar.engaged && !driver.seated;
  onTap(steeringOnly, () => watching() || hangar.adjust({ steeringOnly: !hangar.steeringOnly }));
  const range = { name: "pilot-speed", label: "Top speed", min: 0.1, max: 1, step: 0.05 };
  const speed = slider(range, (share) => hangar.adjust({ speed: share }));
  steeringOnly.before(speed.element);

  /** @param {string} name */
  function button(name) {
    const made = html`<button type="button"></button>`;
    setText(made, name);
    made.dataset.pilot = name;
    onTap(made, () => hangar.choose(name));
    return made;
  }

  /** @type {HTMLElement[]} */
  let buttons = [];
  return {
    element,
    update() {
      const { all, chosen } = hangar;
      if (String(all.map(({ name }) => name)) !== String(buttons.map(({ dataset }) => dataset.pilot))) {
        buttons = all.map(({ name }) => button(name));
        names.replaceChildren(...buttons);
      }
      for (const each of buttons) {
        const pressed = each.dataset.pilot === chosen?.name;
        each.setAttribute("aria-pressed", String(pressed));
        each.setAttribute("aria-disabled", String(hangar.engaged && !pressed));
      }
      setText(find(element, "#pilot-summary"), chosen?.summary ?? "Waiting for the car's pilots.");
      setText(find(element, "#pilot-refusal"), sentence(chosen?.refusal ?? ""));
      steeringOnly.setAttribute("aria-pressed", String(hangar.steeringOnly));
      speed.input.disabled = hangar.steeringOnly || watching();
      speed.show(
        hangar.speed,
        `${Math.round(hangar.speed * 100)}%, about ${(hangar.speed * (chosen?.top_speed ?? 0)).toFixed(1)} m/s`,
      );
    },
  };
}
