/** @import { Slots } from "../../main.js" */
import { report } from "./report.js";

/** @type {Slots} */
export const doctor = { setup: [report] };
