import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { open, PHONE, shows } from "./support/browser.js";
import { scratchFolder, startRealCar } from "./support/car.js";

/** A Raspberry Pi's /sys, with no PWM overlay and a sagging supply. */
function ailingPi() {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries({
    "firmware/devicetree/base/model": "Raspberry Pi 4 Model B <b>Rev</b> 1.4\0",
    "class/hwmon/hwmon0/name": "rpi_volt\n",
    "class/hwmon/hwmon0/in0_lcrit_alarm": "1\n",
    "class/thermal/thermal_zone0/temp": "51000\n",
  })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

test("the health check shows failures first, each with its cure", async (t) => {
  const car = await startRealCar(t);
  await car.stop();
  // As under a service manager, the car stays up without its PWM.
  await car.start({ CARCTL_SYSFS: ailingPi(), JOURNAL_STREAM: "8:1" });
  const page = await open(t, car.link, PHONE);
  await page.getByRole("button", { name: "Settings" }).tap();
  await page.tap("#tab-setup");
  await page.getByRole("button", { name: "Check the car" }).tap();

  await shows(page, "#doctor-summary", /\d+ of \d+ checks failed/);
  await shows(page, '#doctor [data-verdict="failed"]', /under-voltage.*supply of its own/);
  await shows(page, '#doctor [data-verdict="ok"]', "Model B <b>Rev</b> 1.4");
  await shows(page, "#doctor li:first-child code", "dtoverlay=pwm-2chan,pin=12");
  await shows(page, '#doctor [data-verdict="failed"]', /Throttle.*pwm:13.*PWM overlay first/);
  assert(await page.locator("#doctor").evaluate((panel) => panel.scrollWidth <= panel.clientWidth));
  await assertAccessible(page, "#doctor");

  await car.stop();
  await page.getByRole("button", { name: "Check the car" }).tap();
  await shows(page, "#doctor-summary", "Cannot check");
  assert.equal(await page.locator("#doctor li").count(), 0);
});
