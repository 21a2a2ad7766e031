/** @import { Slots } from "../../main.js" */
import { traffic } from "./traffic.js";

/** @type {Slots} */
export const inspector = { nodes: [traffic] };
