/** @import { Context, Slots } from "./main.js" */
import { find } from "./dom.js";

const UPDATE_MS = 80;
const SLOW_FRAME_MS = 40;

/**
 * Puts each feature's panels into the page's slots, and keeps them up to date.
 * @param {Slots[]} features
 * @param {Context} context
 */
export function mount(features, context) {
  const slots = features.flatMap((feature) => Object.entries(feature));
  const panels = slots.flatMap(([slot, makers]) => {
    const made = makers.map((make) => make(context));
    find(document, `[data-slot="${slot}"]`).append(...made.map((panel) => panel.element));
    return made;
  });

  function update() {
    for (const panel of panels) panel.update?.();
  }

  let lastFrame = 0;
  let lastDrawn = 0;

  /** @param {number} now */
  function animate(now) {
    requestAnimationFrame(animate);
    // Commands share this thread. After a slow drawing, a frame is left to them.
    const overran = lastDrawn === lastFrame && now - lastFrame > SLOW_FRAME_MS;
    lastFrame = now;
    if (overran) return;
    for (const panel of panels) panel.animate?.((now - lastDrawn) / 1000);
    lastDrawn = now;
  }

  update();
  setInterval(update, UPDATE_MS);
  requestAnimationFrame(animate);
}
