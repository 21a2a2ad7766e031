// `sim --cluster` announces itself by mDNS, so `npm run test:nodes` runs this in a network namespace.

import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { open, PHONE, shows } from "./support/browser.js";
import { joinCar, startSim } from "./support/car.js";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this with `npm run test:nodes`");

test("the page shows a laptop and its work, and holds a pilot on the car", async (t) => {
  const car = await startSim(t, "--cluster");
  const page = await open(t, car.link, PHONE);
  await page.click('[aria-controls="drawer"]');
  await page.click("#tab-nodes");
  await shows(page, "#nodes-hint", "carctl join");

  const laptop = joinCar(t, car, "--name", "<b>lap</b>top");
  const [home, away] = ["#nodes li:first-child", "#nodes li:nth-child(2)"];
  await shows(page, away, /<b>lap<\/b>top[\d.]+ ms round trip.*pilot\.raceline/);
  await assertAccessible(page, "#placement");

  await page.getByRole("button", { name: "pilot.raceline" }).press("Enter");
  await shows(page, '#holds [aria-pressed="true"]', "pilot.raceline");
  await shows(page, home, "pilot.raceline");

  laptop.kill("SIGKILL");
  await page.locator(away).waitFor({ state: "detached" });
  await shows(page, home, /mapping.*pilot\.gap/);
});
