/** @import { Slots } from "../../main.js" */
import { padBinding } from "./pad.js";
import { pi } from "./pi.js";
import { calibration, invitation } from "./prompts.js";
import { wizard } from "./wizard.js";

/** @type {Slots} */
export const setup = { stage: [invitation, wizard], setup: [calibration, padBinding, pi] };
