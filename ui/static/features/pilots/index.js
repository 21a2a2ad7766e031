/** @import { Context, Slots } from "../../main.js" */
import { chooser } from "./chooser.js";
import { Hangar } from "./hangar.js";
import { launcher } from "./launcher.js";
import { tuning } from "./tuning.js";

/** @type {Hangar | undefined} */
let hangar;

/**
 * The page's one record of the pilots.
 * @param {Context} context
 */
function hangarOf(context) {
  hangar ??= new Hangar(context);
  return hangar;
}

/** @type {Slots} */
export const pilots = {
  stage: [(context) => launcher(context, hangarOf(context))],
  pilots: [(context) => chooser(context, hangarOf(context)), (context) => tuning(context, hangarOf(context))],
};
