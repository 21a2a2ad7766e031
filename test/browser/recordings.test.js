import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { arm, open, PHONE, shows, stays, until } from "./support/browser.js";
import { SECRET, startSim } from "./support/car.js";

/** Makes a request as `carctl bus request` does. */
async function request(car, address, body) {
  const response = await fetch(`http://127.0.0.1:${car.port}/inspect/messages`, {
    method: "POST",
    headers: { Authorization: `Bearer ${SECRET}` },
    body: JSON.stringify({ verb: address === "car.stop" ? "send" : "request", address, body }),
  });
  assert.equal((await response.json()).error, undefined);
}

async function assertUsable(page) {
  const parts = ['[data-slot="recordings"]', '[data-slot="status"]'];
  await assertAccessible(page, parts.join());
  assert(await page.locator(parts[0]).evaluate((panel) => panel.scrollWidth <= panel.clientWidth));
}

test("a drive is recorded, downloaded and deleted, and a stop is explained", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link, PHONE);
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });

  await t.test("record", async () => {
    await button("Settings").tap();
    await page.tap("#tab-recordings");
    await shows(page, "#record-progress", "There is room for");
    await page.tap("#record");
    await shows(page, "#recording-now", /REC 0:(?!00)/);
    await page.tap("#record-trim");
    await button("End recording").tap();
    await shows(page, "#recordings li", /0:\d\d · [\d.]+ [kM]B/);
    assert.deepEqual(await page.evaluate(() => wire.sent["record.trim"]), { name: "" });
    assert.equal(await page.textContent("#record-problem"), "");
  });

  await t.test("names stay text, and deleting takes two taps", async () => {
    const name = `&lt;b&gt; é #1 100% ${"w".repeat(60)}`;
    await request(car, "record.start", { name, topics: ["car.state"] });
    await request(car, "record.stop", {});
    const row = page.locator("#recordings li").filter({ hasText: name });
    const [download] = await Promise.all([page.waitForEvent("download"), row.getByRole("link").tap()]);
    assert.equal(download.suggestedFilename(), `${name}.mcap`);
    assert.equal(readFileSync(await download.path(), "latin1").slice(-8), "\x89MCAP0\r\n");
    await assertUsable(page);

    await button("Delete", row).tap();
    assert.equal(await page.evaluate(() => wire.sent["record.delete"]), undefined);
    await button("Sure?", row).tap();
    await row.waitFor({ state: "detached" });
    assert.equal(await page.locator("#recordings li").count(), 1);
    await button("Settings").tap();
  });

  await t.test("one tap leads from a stop to its timeline", async () => {
    assert(await page.isHidden("#why"));
    await arm(page);
    await stays(page, ({ state }) => state.status !== "disarmed");
    await request(car, "car.stop", { reason: "a <b>cat</b> is in the way" });
    await until(page, ({ state }) => state.status === "disarmed");
    await button("Why did it stop?").tap();
    await shows(page, "#timeline h2", "A <b>cat</b> is in the way.");
    await shows(page, "#timeline output", "At the stop");
    await shows(page, "#moment", "Stopped: a <b>cat</b>");
    await shows(page, "#traces", /Throttle0%\s*Link delay\d+ ms\s*Battery\d\.\d\d V\s*Distance ahead\d+\.\d\d m/);
    for (const path of await page.locator("#traces path").all()) {
      assert.match(await path.getAttribute("d"), /^M[-\d. ]+L[-\d. LM]+$/);
    }

    for (let i = 0; i < 3; i++) await page.locator("#timeline input").press("ArrowLeft");
    await shows(page, "#timeline output", /\d\.\d\d s before the stop/);
    await shows(page, "#moment", /Driven by hand|Holding/);
    await page.tap("#traces", { position: { x: 2, y: 20 } });
    await shows(page, "#timeline output", /[1-9]\d?\.\d\d s before the stop/);
    await assertUsable(page);

    await button("Close").tap();
    await page.locator("#timeline").waitFor({ state: "hidden" });
    await button("Timeline", page.locator("#stops li").filter({ hasText: "cat" })).tap();
    await shows(page, "#timeline output", "At the stop");
  });
});
