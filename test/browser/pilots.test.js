import assert from "node:assert/strict";
import { test } from "node:test";
import { arm, fingers, open, PHONE, shows, stays, until } from "./support/browser.js";
import { startSim } from "./support/car.js";

const piloted = ({ state }) => state.driver !== 0 && state.mode === "gap";
const lapping = (now) => piloted(now) && now.truth.speed > 0.5;
const byHand = ({ state }) => state.driver !== 0 && state.mode === "manual";

/** A car that is stopped or steered at speed may come to rest against a wall, where no pilot can start. */
async function startFromTheMiddle(page) {
  await page.click("#reset");
  await page.click("#pilot-start");
}

test("on a laptop", async (t) => {
  const car = await startSim(t, "--car", "f1tenth", "--pilot", "gap");
  const page = await open(t, car.link);

  await t.test("the simulator laps by itself, until the page takes over", async () => {
    await shows(page, "#headline", "The gap pilot is driving");
    await until(page, lapping);
    await page.click("#stop");
    await arm(page);
    await stays(page, byHand);
  });

  await t.test("a pilot that lacks a sensor says which", async () => {
    await page.click("#pilot-chip");
    await page.click('[data-pilot="line"]');
    await shows(page, "#pilot-refusal", "needs a camera");
    assert(await page.locator("#pilot-start").isHidden());
    await page.click('[data-pilot="gap"]');
  });

  await t.test("its speed and its parameters change as it drives", async () => {
    await page.fill('[name="pilot-speed"]', "0.4");
    await startFromTheMiddle(page);
    await until(page, (now) => lapping(now) && now.state.pilot_speed === 0.4);
    await page.fill('[name="pilot-speed"]', "0.2");
    await until(page, ({ state, truth }) => state.pilot_speed === 0.2 && truth.speed < 1.7);
    await page.fill('[name="margin"]', "0.5");
    await shows(page, '.slider:has([name="margin"]) output', "0.5 m");
    await page.click("#tuning-defaults");
    await shows(page, '.slider:has([name="margin"]) output', "0.35 m");
    await stays(page, piloted);
  });

  await t.test("after a slider is clicked, an arrow key still takes over", async () => {
    await page.click('[name="horizon"]');
    await until(page, () => page.evaluate(() => document.activeElement === document.body));
    await page.keyboard.down("ArrowLeft");
    await until(page, byHand);
    await page.keyboard.up("ArrowLeft");
    await until(page, ({ command }) => command.steer === 0);
  });

  await t.test("steering only, the throttle is no takeover", async () => {
    await page.click("#steering-only");
    await startFromTheMiddle(page);
    await shows(page, "#headline", "The gap pilot is steering");
    await stays(page, ({ state }) => state.throttle === 0);
    await page.keyboard.down("ArrowUp");
    await until(page, lapping);
    await page.keyboard.up("ArrowUp");
    await until(page, ({ command }) => command.throttle === 0);
    await page.click("#steering-only");
    await until(page, (now) => lapping(now) && !now.state.steering_only);
  });

  await t.test("unplugging the gamepad stops a pilot", async () => {
    await page.evaluate(
      () =>
        new Promise((read) => {
          navigator.getGamepads = () => {
            read();
            return [{ index: 0, connected: true, mapping: "standard", axes: [0, 0, 0, 0], buttons: [] }];
          };
        }),
    );
    await stays(page, piloted);
    await page.evaluate(() => {
      navigator.getGamepads = () => [];
    });
    await shows(page, "#reason", "gamepad was disconnected");
    await until(page, ({ state, truth }) => state.status === "disarmed" && Math.abs(truth.speed) < 0.01);
  });
});

test("on a phone, a pilot runs while its button is held", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link, PHONE);
  await arm(page, () => page.tap("#arm"));
  const touch = await fingers(page);
  const halted = (now) => byHand(now) && now.truth.speed < 0.05;

  await page.locator("#pilot-hold").waitFor();
  await touch.press("#pilot-hold");
  await until(page, lapping);
  await touch.slide("#pilot-hold", 15, -60);
  await stays(page, piloted);
  await touch.lift("#pilot-hold");
  await until(page, halted);

  await touch.press("#pilot-hold");
  await until(page, lapping);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await until(page, halted);
});
