/** @import { Car } from "../../car/car.js" */
/** @import { Context, Panel } from "../../main.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { openTab } from "../../panels/tabs.js";
import { video } from "./video.js";

/** A lithium cell is full at 4.2 V, and flat at 3.3 V. */
const FULL = 4.2 / 3.3;
const LOW_CHARGE = 0.2;

/**
 * The left side of the stage: the video, the battery, and what most needs knowing of the sensors.
 * @param {Context} context
 * @returns {Panel}
 */
export function instruments(context) {
  const { car } = context;
  const element = html`
    <div class="instruments">
      <button type="button" id="vitals" title="Show the sensors" hidden>
        <span id="battery"><i aria-hidden="true"></i><span class="unseen">Battery</span> <b></b></span>
        <span id="concern"></span>
      </button>
    </div>`;
  const picture = video(context);
  element.prepend(picture.element);
  const vitals = find(element, "#vitals");
  const battery = find(element, "#battery");
  onTap(vitals, () => openTab("sensors"));

  return {
    element,
    update() {
      picture.update?.();
      element.classList.toggle("below-laps", Boolean(car.track));
      const reading = car.battery.fresh;
      const charge = reading ? (reading.volts / reading.low_volts - 1) / (FULL - 1) : 0;
      battery.hidden = !car.has("battery");
      battery.classList.toggle("low", charge < LOW_CHARGE);
      battery.style.setProperty("--charge", `${Math.round(100 * Math.min(Math.max(charge, 0), 1))}%`);
      setText(find(battery, "b"), `${reading?.volts.toFixed(1) ?? "–"} V`);
      setText(find(element, "#concern"), concern(car));
      vitals.hidden = battery.hidden && !concern(car);
    },
  };
}

/** @param {Car} car */
function concern({ board, sensors }) {
  if (board.last?.under_voltage) return "Under-voltage";
  if (sensors.last?.sensors.some(({ condition }) => condition === "failed")) return "Sensor fault";
  return sensors.last?.lacks.some(({ name }) => name === "automatic braking") ? "No automatic braking" : "";
}
