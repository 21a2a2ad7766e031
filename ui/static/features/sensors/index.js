/** @import { Slots } from "../../main.js" */
import { faults } from "./faults.js";
import { instruments } from "./instruments.js";
import { protections, radar, sensorList } from "./list.js";

/** @type {Slots} */
export const sensors = {
  stage: [instruments],
  sensors: [sensorList, protections, radar, faults],
};
