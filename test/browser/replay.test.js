import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { activate, assertAccessible, tabTo } from "./support/access.js";
import { open, PHONE, shows, snapshot, until } from "./support/browser.js";
import { carctl, scratchFolder, startReplay, startSim } from "./support/car.js";

test("a recorded drive plays in the page", async (t) => {
  const file = join(scratchFolder(), "<b>lap&.mcap");
  const sim = await startSim(t, "--pilot", "gap");
  await carctl("record", "--node", `127.0.0.1:${sim.port}`, "--for", "3s", "--out", file);
  await sim.stop();
  const replay = await startReplay(t, file);
  const page = await open(t, replay.link);
  const status = () => page.evaluate(() => wire.got["replay.status"] ?? {});
  const reaches = (condition) => until(page, async () => condition(await status()));

  await t.test("to its end, at the chosen speed, and sends no command", async () => {
    await reaches(({ seconds }) => seconds > 0);
    await page.selectOption("#replay-speed", "16");
    await reaches(({ speed, playing, seconds, length }) => speed === 16 && !playing && seconds === length);
    await shows(page, "#replay-play", "Play");
    assert.equal(await page.locator("#arm").count(), 0);
    assert.equal((await snapshot(page)).commands, 0);
  });

  await t.test("seeks by the slider and the keys, and shows the car of that moment", async () => {
    const { state: last } = await snapshot(page);
    const { length } = await status();
    await page.locator("#replay-seek").fill("1");
    await shows(page, "#replay-time", "0:01.0 /");
    await until(page, ({ state }) => Math.abs(last.tick - state.tick - (length - 1) * 1000) < 500);
    await tabTo(page, "#replay-seek");
    await page.keyboard.press(".");
    await reaches(({ seconds }) => Math.abs(seconds - 1.05) < 1e-6);
    await page.keyboard.press("ArrowLeft");
    await reaches(({ seconds }) => seconds === 0);
    await page.keyboard.press("Space");
    await reaches(({ seconds }) => seconds > 0);
  });

  await t.test("passes axe in each tab, and shows the file's name as text", async () => {
    await assertAccessible(page);
    await activate(page, '[aria-controls="drawer"]');
    await shows(page, "#replay-file", "<b>lap&.mcap");
    for (const slot of ["drive", "map", "sensors"]) {
      await activate(page, `#tab-${slot}`);
      await assertAccessible(page, "#drawer");
    }
  });

  await t.test("fits a phone", async (t) => {
    const phone = await open(t, replay.link, PHONE);
    await shows(phone, "#replay-time", "/");
    for (const control of ["#replay-play", "#replay-seek", "#replay-speed"]) {
      const { x, y, width, height } = await phone.locator(control).boundingBox();
      assert(x + width <= PHONE.viewport.width && y + height <= PHONE.viewport.height, `${control} is cut off`);
    }
  });
});
