/** @import { Slots } from "../../main.js" */
import { placement } from "./placement.js";

/** @type {Slots} */
export const nodes = { nodes: [placement] };
