import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { arm, open, PHONE, shows, stays, until } from "./support/browser.js";
import { SECRET, startSim } from "./support/car.js";

const deliver = (car, message) =>
  fetch(`http://127.0.0.1:${car.port}/inspect/messages`, {
    method: "POST",
    headers: { Authorization: `Bearer ${SECRET}` },
    body: JSON.stringify(message),
  }).then((response) => response.text());

test("the traffic view shows rates and contents as text, and only while it is open", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  let looks = 0;
  page.on("request", (request) => {
    if (request.url().includes("/inspect/")) looks++;
  });
  await arm(page);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.click("#tab-nodes");
  await stays(page, () => looks === 0);

  await page.getByRole("button", { name: "Show who sends what" }).press("Enter");
  await shows(page, "#traffic li", /drive\.manual\s*[1-9][\d.]*\/s.*client → gate/);
  await page.getByRole("button", { name: /^drive\.out/ }).press("Enter");
  await shows(page, "#traffic pre:visible", /throttle/);
  await shows(page, "#traffic svg text.lit", /^gate$/);

  const markup = "<img src=x><b>bold</b>";
  await deliver(car, { verb: "publish", address: markup, body: { note: markup } });
  await page.getByRole("button", { name: markup }).press("Enter");
  await shows(page, "#traffic pre:visible", `note: "${markup}"`);
  assert.equal(await page.locator("#traffic :is(img, b)").count(), 0);
  assert(await page.locator("#traffic").evaluate((panel) => panel.scrollWidth <= panel.clientWidth));
  await assertAccessible(page, "#traffic");
});

test("the page traces the next request, and a new address does not move the focus", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link, PHONE);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.click("#tab-nodes");
  await page.getByRole("button", { name: "Show who sends what" }).press("Enter");
  await until(page, async () => {
    await deliver(car, { verb: "request", address: "car.info", body: {} });
    return page.getByRole("button", { name: /^car\.info/ }).isVisible();
  });
  await page.getByRole("button", { name: /^car\.info/ }).press("Enter");
  await deliver(car, { verb: "publish", address: "a.first" });
  await shows(page, "#traffic li", "a.first");
  assert.match(await page.locator(":focus").textContent(), /^car\.info/);

  await page.getByRole("button", { name: "Trace the next request" }).press("Enter");
  await until(page, async () => {
    await deliver(car, { verb: "request", address: "car.info", body: {} });
    return page.locator("#trace li").isVisible();
  });
  await shows(page, "#trace li", /car\.info.* ms.*on sim: .* → settings/);
  await assertAccessible(page, "#traffic");
});
