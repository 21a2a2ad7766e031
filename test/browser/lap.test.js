import assert from "node:assert/strict";
import { test } from "node:test";
import { arm, open, shows, snapshot, until } from "./support/browser.js";
import { startSim } from "./support/car.js";

const LOOK_AHEAD_M = 1.7;
const CRUISE = 3.2;

/** The bearing of the centre line a little way ahead, positive to the left. */
function bearing(centre, { x, y, yaw }) {
  const distances = centre.map(([px, py]) => Math.hypot(px - x, py - y));
  let index = distances.indexOf(Math.min(...distances));
  while (distances[index] < LOOK_AHEAD_M) index = (index + 1) % centre.length;
  const angle = Math.atan2(centre[index][1] - y, centre[index][0] - x) - yaw;
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

test("a whole lap can be driven with the arrow keys", { timeout: 180_000 }, async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link, { viewport: { width: 640, height: 400 } });
  await arm(page);
  await page.locator("#reset").waitFor();
  const { centre } = await page.evaluate(() => wire.got["sim.track"]);

  const held = new Set();
  async function hold(key, wanted) {
    if (wanted === held.has(key)) return;
    held[wanted ? "add" : "delete"](key);
    await page.keyboard[wanted ? "down" : "up"](key);
  }

  let collisions = 0;
  for (let now = await snapshot(page); now.truth.laps === 0 && !t.signal.aborted; now = await snapshot(page)) {
    const { state, truth, command } = now;
    // On a busy machine the car may hold, disarm or hit a wall. A person would let go and carry on.
    if (state.status === "disarmed") {
      for (const key of held) await hold(key, false);
      await arm(page);
    } else if (truth.collisions > collisions) {
      collisions = truth.collisions;
      await page.click("#reset");
    }
    const wanted = -1.3 * bearing(centre, truth);
    await hold("ArrowUp", state.status === "armed" && truth.speed < CRUISE);
    await hold("ArrowLeft", wanted < -0.05 && command.steer > wanted);
    await hold("ArrowRight", wanted > 0.05 && command.steer < wanted);
    await until(page, ({ states }) => states > now.states);
  }

  await page.keyboard.press("Space");
  const { truth } = await snapshot(page);
  t.diagnostic(`${truth.last_seconds.toFixed(1)} s, with ${truth.collisions} collisions`);
  assert.equal(truth.laps, 1);
  await shows(page, "#lap", "Lap 2");
  await shows(page, "#best-time", truth.best_seconds.toFixed(2));
});
