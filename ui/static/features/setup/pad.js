/** @import { Action, Binding, Layout } from "../../control/layouts.js" */
/** @import { Context, Panel } from "../../main.js" */
import { boundLayout, connectedPads, layoutOf, saveLayout } from "../../control/layouts.js";
import { find, html, onTap, setText } from "../../dom.js";
import { Gesture } from "./gesture.js";

/** @type {{action: Action, ask: string, optional?: boolean}[]} */
const STEPS = [
  { action: "left", ask: "Steer fully left" },
  { action: "right", ask: "Steer fully right" },
  { action: "forward", ask: "Give full throttle" },
  { action: "back", ask: "Give full reverse" },
  { action: "brake", ask: "Press the brake", optional: true },
  { action: "arm", ask: "Press the button that is to arm", optional: true },
  { action: "stop", ask: "Press the button that is to stop" },
];

/** @type {(a: Binding, b: Binding) => boolean} */
const same = (a, b) => a.kind === b.kind && a.index === b.index && a.full > a.rest === b.full > b.rest;

/**
 * Binds a gamepad's controls as its owner moves them.
 * @param {Context} context
 * @returns {Panel}
 */
export function padBinding({ car, driver }) {
  const element = html`
    <div class="setting">
      <h2>Gamepad controls</h2>
      <p id="pad-prompt" role="status"></p>
      <div class="buttons">
        <button type="button" id="pad-bind"></button>
        <button type="button" id="pad-skip">Skip</button>
        <button type="button" id="pad-forget">Forget</button>
      </div>
    </div>`;
  /** @type {{index: number, layout: Layout, step: number, gesture: Gesture, taken: boolean} | undefined} */
  let session;

  /** The pad being bound, or else the one used last. */
  function chosenPad() {
    const pads = connectedPads().sort((a, b) => b.timestamp - a.timestamp);
    return session ? pads.find((pad) => pad.index === session?.index) : pads.at(0);
  }

  /** @param {typeof session} next */
  function enter(next) {
    session = next;
    driver.gamepads.binding = next !== undefined;
  }

  /** @param {Binding} [binding] */
  function advance(binding) {
    const pad = chosenPad();
    if (!session || !pad) return;
    const { layout } = session;
    session.gesture = new Gesture(pad);
    session.taken = Object.values(layout).some(([other]) => binding && same(other, binding));
    if (session.taken) return;
    if (binding) layout[STEPS[session.step].action] = [binding];
    if (++session.step < STEPS.length) return;
    saveLayout(pad, layout);
    enter(undefined);
  }

  /** @param {Gamepad | undefined} pad */
  function prompt(pad) {
    if (!pad) return "Press any button on a gamepad to connect it.";
    if (session?.gesture.begun) return "Now let go.";
    if (session) return `${session.taken ? "That control is taken. " : ""}${STEPS[session.step].ask}, then let go.`;
    if (boundLayout(pad)) return `${pad.id} uses the controls that you bound.`;
    return layoutOf(pad) ? `${pad.id} uses the standard layout.` : `${pad.id} is ignored until you bind its controls.`;
  }

  car.link.on("car.state", () => {
    if (!session) return;
    const pad = chosenPad();
    const binding = pad && session.gesture.follow(pad);
    if (!pad || !element.offsetParent) enter(undefined);
    else if (binding) advance(binding);
  });
  onTap(find(element, "#pad-bind"), () => {
    const pad = chosenPad();
    driver.abandon("the driver is binding a gamepad");
    enter(
      pad && !session ? { index: pad.index, layout: {}, step: 0, gesture: new Gesture(pad), taken: false } : undefined,
    );
  });
  onTap(find(element, "#pad-skip"), () => session && STEPS[session.step].optional && advance());
  onTap(find(element, "#pad-forget"), () => {
    const pad = chosenPad();
    driver.abandon("the driver changed a gamepad's controls");
    if (pad) saveLayout(pad);
  });

  return {
    element,
    update() {
      const pad = chosenPad();
      setText(find(element, "p"), prompt(pad));
      setText(find(element, "#pad-bind"), session ? "Cancel" : "Bind controls");
      find(element, ".buttons").hidden = !pad;
      find(element, "#pad-skip").hidden = !(session && STEPS[session.step].optional);
      find(element, "#pad-forget").hidden = !(pad && !session && boundLayout(pad));
    },
  };
}
