/** @import { Slots } from "../../main.js" */
import { alarm } from "./alarm.js";
import { list } from "./list.js";

/** @type {Slots} */
export const scripts = { stage: [alarm], nodes: [list] };
