/** @import { Context, Panel } from "../main.js" */
import { find, html, onTap, setText } from "../dom.js";
import { clamp } from "../maths.js";

const STEP_US = 5;
const MAX_US = 200;

/**
 * Steering trim. It has buttons and no slider, so that the arrow keys keep driving.
 * @param {Context} context
 * @returns {Panel}
 */
export function trim({ car }) {
  const element = html`
    <div class="setting">
      <h2>Steering trim</h2>
      <p>If the car pulls to one side, trim toward the other. The car remembers it.</p>
      <div class="trim">
        <button type="button" class="icon" id="trim-left" aria-label="Trim left">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M15 5l-7 7 7 7"/></svg>
        </button>
        <output id="trim" aria-label="Steering trim"></output>
        <button type="button" class="icon" id="trim-right" aria-label="Trim right">
          <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M9 5l7 7-7 7"/></svg>
        </button>
      </div>
    </div>`;

  /** @param {{trim_us: number} | undefined} saved */
  function adopt(saved) {
    if (saved && car.info) car.info.trim_us = saved.trim_us;
  }
  car.link.on("steering.trim", adopt);

  /** @param {number} step */
  async function nudge(step) {
    if (car.info) adopt(await car.ask("trim", "car.trim", { trim_us: clamp(car.info.trim_us + step, MAX_US) }));
  }

  // Quick presses wait their turn, so that each one counts.
  let queue = Promise.resolve();
  for (const [selector, step] of Object.entries({ "#trim-left": -STEP_US, "#trim-right": STEP_US })) {
    onTap(find(element, selector), () => {
      queue = queue.then(() => nudge(step));
    });
  }

  return {
    element,
    update() {
      const us = car.info?.trim_us ?? 0;
      setText(find(element, "output"), us === 0 ? "Centred" : `${Math.abs(us)} µs ${us < 0 ? "left" : "right"}`);
    },
  };
}
