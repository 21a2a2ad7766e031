/** @import { Context, Slots } from "../../main.js" */
import { Archive } from "./archive.js";
import { controls } from "./controls.js";
import { lapTimes } from "./laps.js";
import { recordingList, stopList } from "./lists.js";
import { shortcuts } from "./shortcuts.js";
import { timeline } from "./timeline.js";

/** @type {Archive | undefined} */
let archive;

/** @param {Context} context */
const archiveOf = ({ car }) => (archive ??= new Archive(car));

/** @type {Slots} */
export const recordings = {
  status: [(context) => shortcuts(archiveOf(context))],
  recordings: [timeline, controls, lapTimes, stopList, recordingList].map(
    (panel) => (context) => panel(archiveOf(context)),
  ),
};
