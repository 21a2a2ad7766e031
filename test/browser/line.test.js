import assert from "node:assert/strict";
import { test } from "node:test";
import { arm, fingers, open, PHONE, shows, snapshot, stays, until } from "./support/browser.js";
import { startRealCar, startSim } from "./support/car.js";

async function openPilots(page) {
  await page.click('[aria-controls="drawer"]');
  await page.click("#tab-pilots");
}

const curve = (page) => page.evaluate(() => wire.got["curve.status"]);

/** Taps the video at shares of its picture, which may not fill its element. */
async function tapVideo(page, across, down) {
  const { x, y, width, height } = await page.locator("#video").boundingBox();
  const shown = Math.min(width, (height * 4) / 3);
  await page.mouse.click(x + width / 2 + (across - 0.5) * shown, y + height / 2 + (down - 0.5) * shown * 0.75);
}

test("a tap on the video picks the line's colour, and the page says whether the car sees it", async (t) => {
  const page = await open(t, (await startSim(t)).link);
  await openPilots(page);
  await page.click("#line-pick");
  await shows(page, "#line-seen", "m of it");

  await until(page, async () => {
    await tapVideo(page, 0.15, 0.7); // the bare floor
    return (await page.textContent("#line-seen")) === "Sees no line";
  });
  await tapVideo(page, 0.5, 0.7);
  await shows(page, "#line-seen", "m of it");
  const { values } = await page.evaluate(() => wire.sent["pilot.tune.line"]);
  assert(values.red > 200 && values.green > 170 && values.blue < 80, JSON.stringify(values));

  await page.click("#line-done");
  await page.click('[aria-controls="drawer"]');
  await tapVideo(page, 0.15, 0.7);
  assert.deepEqual(await page.evaluate(() => wire.sent["pilot.tune.line"].values), values);
});

test("holding to run measures the simulated car's speeds, and saving puts them in use", async (t) => {
  const page = await open(t, (await startSim(t)).link, { viewport: { width: 640, height: 400 } });
  await arm(page);
  await openPilots(page);
  await page.click('[data-act="begin"]');
  await stays(page, ({ state }) => state.throttle === 0);

  await until(page, async ({ state }) => {
    // On a busy machine the car may hold or disarm. A person would let go and carry on.
    if (state.throttle === 0) {
      await page.mouse.up();
      if (state.status === "disarmed") await arm(page);
      await page.hover("#curve-hold");
      await page.mouse.down();
      await page.waitForTimeout(500);
    }
    return (await curve(page)).points.length >= 2;
  });
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await until(page, ({ command }) => command.throttle === 0);
  await stays(page, ({ command }) => command.throttle === 0);
  await page.mouse.up();

  await page.click('[data-act="finish"]');
  await page.click('[data-act="save"]');
  await shows(page, "#curve-note", "Saved");
  await page.locator('[data-act="begin"]').waitFor();
  const { points } = await curve(page);
  assert(points.length >= 2);
  for (const [throttle, speed] of points) assert(Math.abs(speed / (13 * throttle) - 1) < 0.12, JSON.stringify(points));
  assert.equal((await snapshot(page)).state.status, "disarmed");
});

test("on a phone, a car with no sensor is timed between two marks, and keeps its curve", async (t) => {
  const car = await startRealCar(t);
  const page = await open(t, car.link, PHONE);
  await arm(page);
  await openPilots(page);
  await page.fill("#curve-metres", "4,5 m");
  await page.click('[data-act="begin"]');
  await page.click('[data-act="still"]');

  const touch = await fingers(page);
  await until(page, async ({ state }) => {
    if (state.status === "disarmed") await arm(page);
    await page.click('[data-act="ready"]');
    await page.locator('#curve-hold[aria-disabled="false"]').scrollIntoViewIfNeeded();
    const { states } = await snapshot(page);
    await touch.press("#curve-hold");
    await until(page, (now) => now.states > states + 100);
    await touch.lift("#curve-hold");
    await page.locator('[data-act="ready"]').waitFor();
    return (await curve(page)).points.length === 2;
  });
  const { points } = await curve(page);
  assert.deepEqual([...points[0], points[1][0]], [0.06, 0, 0.12]);
  assert(points[1][1] > 0.5 && points[1][1] < 4.5, `${points[1][1]} m/s`);

  await page.click('[data-act="finish"]');
  await page.click('[data-act="save"]');
  await shows(page, "#curve-note", "Saved");
  await car.stop();
  await car.start();
  await page.reload();
  await until(page, () => curve(page));
  assert.deepEqual((await curve(page)).points, points);
});
