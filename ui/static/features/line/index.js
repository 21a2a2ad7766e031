/** @import { Slots } from "../../main.js" */
import { colourPicker, colourSetting } from "./colour.js";
import { speedCurve } from "./curve.js";

/** @type {Slots} */
export const line = { stage: [colourPicker], pilots: [colourSetting, speedCurve] };
