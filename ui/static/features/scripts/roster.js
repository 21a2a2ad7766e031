/** @import { Car } from "../../car/car.js" */

/**
 * @typedef {object} Script
 * @property {string} file
 * @property {string} pilot
 * @property {boolean} running
 * @property {number} version
 * @property {string} error
 * @property {boolean} outdated
 */

/** Each script reports twice a second, so one that is silent for this long is no longer listed. */
const GONE_MS = 3000;

/** @type {Map<string, {script: Script, at: number}> | undefined} */
let heard;

/**
 * The scripts that car.toml lists, by file name.
 * @param {Car} car
 */
export function listedScripts(car) {
  if (!heard) {
    heard = new Map();
    car.bulk.on("script.status", (/** @type {Script} */ script) => {
      heard?.set(script.file, { script, at: performance.now() });
    });
  }
  return [...heard.values()]
    .filter(({ at }) => performance.now() - at < GONE_MS)
    .map(({ script }) => script)
    .sort((a, b) => a.file.localeCompare(b.file));
}
