import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/access.js";
import { arm, open, PHONE, shows, until } from "./support/browser.js";
import { scratchFolder, startRealCar, startSim } from "./support/car.js";

const YELLOW = [240, 200, 30];
const near = (colour, wanted) => wanted.every((value, i) => Math.abs(colour[i] - value) < 25);

/** Waits until a canvas has some pixels of about a colour. */
function paints(page, selector, colour) {
  const count = (canvas, wanted) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((_, i) => i % 4 === 0 && [...wanted, 255].every((v, c) => Math.abs(data[i + c] - v) < 12))
      .length;
  };
  return until(page, async () => (await page.$eval(selector, count, colour)) > 50);
}

test("the simulated car's sensors", async (t) => {
  const page = await open(t, (await startSim(t)).link);
  async function fault(name, pressed) {
    await page.locator("#faults").getByRole("button", { name, pressed: !pressed }).click();
    await page.locator("#faults").getByRole("button", { name, pressed }).waitFor();
  }

  await t.test("shows live video with its age, and a tap gives a colour", async () => {
    await paints(page, "#video", YELLOW);
    await shows(page, "#video-age", /^\d+ ms old$/);
    await page.evaluate(() => document.addEventListener("video-tap", ({ detail }) => Object.assign(wire, { detail })));
    await page.click("#video-size");
    await page.locator(".large-video").waitFor();
    const { x, y, width, height } = await page.locator("#video").boundingBox();
    await page.mouse.click(x + width / 2, y + height / 2 + Math.min(height, width * 0.75) / 4);
    const tap = await page.evaluate(() => wire.detail);
    assert(near(tap.color, YELLOW) && Math.hypot(tap.x - 0.5, tap.y - 0.75) < 0.01, JSON.stringify(tap));
    await page.click("#video-size");
  });

  await t.test("lists each sensor's reading, and passes axe", async () => {
    await shows(page, "#battery", /[78]\.\d V/);
    await page.click("#vitals");
    await shows(page, "#sensor-list", /Lidar nearest \d.*Pi 48 °C, supply good/);
    await page.locator("#faults").waitFor();
    assert(await page.locator("#lacks").isHidden());
    await assertAccessible(page);
  });

  await t.test("says that the camera hangs, and shows it restarted", async () => {
    await fault("Camera fails", true);
    await shows(page, "#warning", "The camera stopped sending pictures");
    await shows(page, ".video.old #video-age", /^\d+ s old$/);
    await fault("Camera fails", false);
    await shows(page, "#video-age", /^\d+ ms old$/);
  });

  await t.test("says that an unplugged lidar leaves no automatic braking", async () => {
    await fault("Lidar fails", true);
    await shows(page, "#lacks", "No automatic braking");
    await fault("Lidar fails", false);
    await page.locator("#lacks").waitFor({ state: "hidden" });
  });

  await t.test("shows under-voltage, and remembers it", async () => {
    await fault("Under-voltage", true);
    await shows(page, "#concern", "Under-voltage");
    await fault("Under-voltage", false);
    await shows(page, "#sensor-list", "under-voltage once");
  });

  await t.test("stops for a flat battery", async () => {
    await arm(page);
    await fault("Flat battery", true);
    await shows(page, "#reason", "The battery is flat");
    await page.locator("#battery.low").waitFor();
  });
});

test("a car.toml's sonar is drawn, and it has no video", async (t) => {
  const config = join(scratchFolder(), "car.toml");
  writeFileSync(
    config,
    `name = "buggy"
steering = { output = "pwm:12", left_us = 1900, center_us = 1500, right_us = 1100 }
throttle = { output = "pwm:13", kind = "esc", forward_us = 2000, neutral_us = 1500, reverse_us = 1000 }
sensors.sonar = { trigger = "gpio:27", echo = "gpio:22", yaw_deg = 90 }
`,
  );
  const page = await open(t, (await startSim(t, "--car", config)).link, PHONE);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.click("#tab-sensors");
  await shows(page, "#sensor-list", /Sonar \d\.\d\d m/);
  await paints(page, "#radar", [0xff, 0x9d, 0xf0]);
  assert(await page.locator("#video").isHidden());
});

test("a real car with no sensors says which protections it lacks", async (t) => {
  const page = await open(t, (await startRealCar(t)).link, PHONE);
  await page.getByRole("button", { name: "No automatic braking" }).click();
  await shows(page, "#lacks", /it needs a lidar or a sonar.*No low-battery stop: it needs a battery monitor/);
  assert(await page.locator("#faults").isHidden());
});
