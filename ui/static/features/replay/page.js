// Assembles the page that plays a recording. It has no driver, so nothing in it can arm or steer.

/** @import { Context } from "../../main.js" */
import { Car } from "../../car/car.js";
import { mount } from "../../mount.js";
import { bar } from "../../panels/bar.js";
import { laps } from "../../panels/laps.js";
import { speed } from "../../panels/speed.js";
import { tabs } from "../../panels/tabs.js";
import { unpaired } from "../../panels/unpaired.js";
import { world } from "../../panels/world.js";
import { instruments } from "../sensors/instruments.js";
import { protections, radar, sensorList } from "../sensors/list.js";
import { about, recordedMap } from "./details.js";
import { Playback } from "./playback.js";
import { recordedState } from "./state.js";
import { transport } from "./transport.js";

const car = new Car();
const playback = new Playback(car);

const slots = {
  bar: [bar],
  status: [() => recordedState(car, playback)],
  stage: [world, laps, speed, instruments],
  drawer: [tabs],
  drive: [() => about(playback)],
  map: [recordedMap],
  sensors: [sensorList, protections, radar],
  transport: [() => transport(playback)],
  unpaired: [unpaired],
};
mount([slots], /** @type {Context} */ ({ car }));
