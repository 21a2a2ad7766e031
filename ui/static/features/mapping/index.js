/** @import { Slots } from "../../main.js" */
import { mapPanel } from "./panel.js";

/** @type {Slots} */
export const mapping = { map: [mapPanel] };
