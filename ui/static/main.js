// Assembles the page. To add a panel, write one module and name it in `driving`, or in a feature's own slots.

import { Car } from "./car/car.js";
import { Driver } from "./control/driver.js";
import { doctor } from "./features/doctor/index.js";
import { inspector } from "./features/inspector/index.js";
import { line } from "./features/line/index.js";
import { mapping } from "./features/mapping/index.js";
import { nodes } from "./features/nodes/index.js";
import { pilots } from "./features/pilots/index.js";
import { recordings } from "./features/recordings/index.js";
import { scripts } from "./features/scripts/index.js";
import { sensors } from "./features/sensors/index.js";
import { setup } from "./features/setup/index.js";
import { mount } from "./mount.js";
import { actions } from "./panels/actions.js";
import { bar } from "./panels/bar.js";
import { gamepadHelp, keyboardHelp } from "./panels/help.js";
import { laps } from "./panels/laps.js";
import { share } from "./panels/share.js";
import { speed } from "./panels/speed.js";
import { status } from "./panels/status.js";
import { steeringStick, throttleStick } from "./panels/sticks.js";
import { tabs } from "./panels/tabs.js";
import { trim } from "./panels/trim.js";
import { unpaired } from "./panels/unpaired.js";
import { world } from "./panels/world.js";

/**
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {() => void} [update] Refreshes text, at a pace that people can read.
 * @property {(seconds: number) => void} [animate] Runs on every frame, given the time since the last.
 */
/** @typedef {{car: Car, driver: Driver}} Context */
/** @typedef {Record<string, ((context: Context) => Panel)[]>} Slots */

/** @type {Slots} */
const driving = {
  bar: [bar],
  status: [status],
  stage: [world, laps, speed],
  drawer: [tabs],
  drive: [trim, share, keyboardHelp, gamepadHelp],
  actions: [actions],
  steer: [steeringStick],
  throttle: [throttleStick],
  aside: [keyboardHelp],
  unpaired: [unpaired],
};

const car = new Car();
const context = { car, driver: new Driver(car) };
const features = [sensors, pilots, line, mapping, recordings, nodes, scripts, inspector, setup, doctor];
mount([driving, ...features], context);
