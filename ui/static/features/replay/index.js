/** @import { Slots } from "../../main.js" */

/** @type {Slots} */
export const replay = {};
