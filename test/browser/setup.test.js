import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { arm, fingers, open, PHONE, shows, stays, until } from "./support/browser.js";
import { scratchFolder, startRealCar, startSim } from "./support/car.js";

/** Starts `carctl drive` with no car.toml. It must be the first real car of this file. */
async function blankPi(t) {
  const car = await startRealCar(t);
  await car.stop();
  const root = dirname(scratchFolder());
  const config = readdirSync(root)
    .map((folder) => join(root, folder, "car.toml"))
    .find(existsSync);
  rmSync(config);
  car.host = `${hostname().split(".")[0]}.local`;
  await car.start();
  const duty = (channel) => readFileSync(join(config, `../class/pwm/pwmchip0/pwm${channel}/duty_cycle`), "utf8");
  return { car, config, pulse: (channel) => duty(channel) / 1000 };
}

const title = (page, text) => shows(page, "#wizard-title", text);

/** Sets the dial if a value is given, and answers. */
async function answer(page, step, choice, value) {
  await page.waitForSelector(`.wizard[data-step="${step}"][aria-busy="false"]`);
  if (value) await page.fill("#dial", String(value));
  await page.click(`[data-choice="${choice}"]`);
}

async function photograph(page, name) {
  if (process.env.CARCTL_SCREENSHOTS)
    await page.screenshot({ path: join(process.env.CARCTL_SCREENSHOTS, `${name}.png`) });
}

test("a phone takes a car from no settings to driving", async (t) => {
  const pi = await blankPi(t);
  const page = await open(t, pi.car.link, PHONE);
  const touch = await fingers(page);
  const pulses = (pwm12, pwm13) => until(page, () => pi.pulse(0) === pwm12 && pi.pulse(1) === pwm13);
  await shows(page, "#warning", "no settings yet");
  await photograph(page, "invitation");
  await page.tap("#set-up");
  await answer(page, "lift", "lifted");
  if (!existsSync("/dev/i2c-1")) {
    await answer(page, "kit", "donkeycar");
    await shows(page, "#wizard-error", "I2C");
  }
  await photograph(page, "kit");
  await answer(page, "kit", "pi-pwm");
  await answer(page, "outputs", "swap");
  await shows(page, "#wizard-text", "pwm:13");
  await answer(page, "outputs", "steers");
  await title(page, "Centre");

  await t.test("an output runs only while it is held, and not again after a stop", async () => {
    await page.tap("#dial-up");
    await touch.press("#wizard-hold");
    await pulses(0, 1505);
    await photograph(page, "centre");
    await touch.lift("#wizard-hold");
    await pulses(0, 0);
    await touch.press("#wizard-hold");
    await pulses(0, 1505);
    await touch.press("#wizard-stop");
    await pulses(0, 0);
    await stays(page, () => pi.pulse(1) === 0);
    await touch.lift("#wizard-stop");
    await touch.lift("#wizard-hold");
  });

  await t.test("a page that is loaded again carries on", async () => {
    await page.reload();
    await shows(page, "#setup-headline", "under way");
    await page.tap("#set-up");
    await title(page, "Centre");
  });

  await answer(page, "centre", "set", 1510);
  await answer(page, "left", "set", 1200);
  await answer(page, "right", "set", 1800);
  await answer(page, "neutral", "set", 1540);
  await answer(page, "longer", "forward", 1590);
  await answer(page, "shorter", "turns", 1510);
  await answer(page, "kind", "brakes");
  await answer(page, "limit", "set", 20);
  await answer(page, "sensors", "done");
  await shows(page, "#wizard-text", "neutral 1550");
  await answer(page, "save", "save");
  await arm(page);
  await pulses(1550, 1510);
  assert.match(readFileSync(pi.config, "utf8"), /neutral_us = 1550/);
});

test("the simulator is calibrated too, with its sensors shown", async (t) => {
  const page = await open(t, (await startSim(t)).link);
  await page.click('[aria-controls="drawer"]');
  await page.click("#tab-setup");
  await page.click("#calibrate");
  const steps = { lift: "lifted", kit: "keep", outputs: "steers", centre: "set", left: "set", right: "set" };
  Object.assign(steps, { neutral: "set", longer: "forward", shorter: "turns", kind: "brakes" });
  for (const [step, choice] of Object.entries(steps)) await answer(page, step, choice);
  await answer(page, "limit", "set", 15);
  await shows(page, '[data-sensor="lidar"]', /\d m/);
  await shows(page, '[data-sensor="camera"]', /\d/);
  await photograph(page, "sensors");
  await answer(page, "sensors", "done");
  await answer(page, "save", "save");
  await arm(page);
  await until(page, ({ state }) => state.limit === 0.15);
});

test("the settings of a real car", async (t) => {
  const page = await open(t, (await startRealCar(t)).link);
  async function openSetup() {
    await page.click('[aria-controls="drawer"]');
    await page.click("#tab-setup");
  }
  /** Axis 2 is a trigger that reads 0 until it is touched, and 5 is one that rests at -1. */
  const rest = { 2: 0, 5: -1, 4: 0.04 };
  const pad = (axes = {}, held = -1, id = "Odd pad") =>
    page.evaluate(
      (gamepad) => {
        navigator.getGamepads = () => [gamepad];
      },
      {
        ...{ id, index: 0, connected: true, mapping: "", timestamp: 1 },
        axes: Object.assign(Array(6).fill(0), rest, axes),
        buttons: Array.from({ length: 4 }, (_, i) => ({ pressed: i === held, value: Number(i === held) })),
      },
    );
  async function move(prompt, axes, held) {
    await shows(page, "#pad-prompt", prompt);
    await pad(axes, held);
    await shows(page, "#pad-prompt", "Now let go");
    if (axes[2]) rest[2] = -1;
    await pad();
  }

  await t.test("a pad is bound by moving its controls, and rests at zero", async () => {
    await openSetup();
    await pad();
    await page.click("#pad-bind");
    await move("fully left", { 4: 1 });
    await move("fully right", { 4: 1 });
    await move("That control is taken", { 4: -1 });
    await move("full throttle", { 2: 1 });
    await move("full reverse", { 5: 1 });
    await shows(page, "#pad-prompt", "brake");
    await page.click("#pad-skip");
    await move("to arm", {}, 3);
    await move("to stop", {}, 0);
    await shows(page, "#pad-prompt", "that you bound");

    await page.reload();
    await pad();
    await arm(page, () => pad({}, 3));
    await stays(page, ({ command }) => command.throttle === 0 && command.steer === 0);
    await pad({ 2: 1, 4: 1 });
    await until(page, ({ command }) => command.throttle === 1 && command.steer === -1);
    await pad({}, 0);
    await shows(page, "#headline", "Stopped");
    await pad({}, -1, "Another pad");
    await shows(page, "#warning", "gamepad is ignored");
  });

  await t.test("the Pi is managed only under its service", async () => {
    await openSetup();
    await shows(page, "#pi-status", "Not available");
    assert(await page.isHidden("#pi-shutdown"));
  });

  await t.test("a Pi, whose answers are stood in for, joins a network and shuts down", async () => {
    await page.evaluate(() => {
      const answers = {
        "pi.status": { managed: true, wifi: true, host: "buggy.local", network: "buggy", hotspot: true },
        "pi.wifi.list": { networks: [{ ssid: "<b>Home</b>", signal: 80, secured: true }] },
      };
      for (const socket of wire.sockets) {
        const send = socket.send.bind(socket);
        socket.send = (text) => {
          const { address, body, replyAddress } = JSON.parse(text);
          if (!address.startsWith("pi.")) return send(text);
          wire.sent[address] = body;
          socket.onmessage({ data: JSON.stringify({ type: "rec", address: replyAddress, body: answers[address] }) });
        };
      }
    });
    const sent = (address) => page.evaluate((address) => wire.sent[address], address);
    await page.click("#wifi-scan");
    await page.click("#wifi-networks button");
    await page.fill("#wifi-password", "two words");
    await page.click("#wifi-join");
    await shows(page, "#pi-notice", "moving to <b>Home</b>");
    await photograph(page, "pi");
    assert.deepEqual(await sent("pi.wifi.join"), { ssid: "<b>Home</b>", password: "two words", hidden: false });
    await page.click("#pi-shutdown");
    assert.equal(await sent("pi.shutdown"), undefined);
    await page.click("#pi-shutdown");
    await shows(page, "#pi-notice", "Shutting down");
  });
});
