import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { arm, open, PHONE, shows } from "./support/browser.js";
import { scratchFolder, startSim } from "./support/car.js";

const CAR = `name = "buggy"
steering = { output = "pwm:12", left_us = 1900, center_us = 1500, right_us = 1100 }
throttle = { output = "pwm:13", kind = "esc", forward_us = 2000, neutral_us = 1500, reverse_us = 1000, arming_seconds = 0.1 }
scripts = { verticles = ["horn.js", "lights.js"] }
`;

test("a script's error shows as text until it is mended, and the car drives meanwhile", async (t) => {
  const folder = scratchFolder();
  const save = (name, text) => writeFileSync(join(folder, name), text);
  save("car.toml", CAR);
  save("horn.js", "");
  save("lights.js", '\nthrow new Error("<b>no</b> bulb");');
  const car = await startSim(t, "--car", join(folder, "car.toml"));
  const page = await open(t, car.link, PHONE);
  await arm(page);

  const alarm = page.getByRole("button", { name: "Error in lights.js" });
  await alarm.press("Enter");
  await shows(page, "#scripts pre:focus", /lights\.js:2.*<b>no<\/b> bulb/);
  await shows(page, "#scripts li:first-child", "Running version 1");
  assert(await page.locator("#scripts").evaluate((panel) => panel.scrollWidth <= panel.clientWidth));
  await assertAccessible(page, "#scripts, #script-alarm");

  save("lights.js", "");
  await shows(page, "#scripts li:last-child", "Running version");
  await alarm.waitFor({ state: "hidden" });
});
