import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, assertAccessible } from "./support/access.js";
import { arm, LAPTOP, open, PHONE, PHONE_SIDEWAYS, shows, snapshot, until } from "./support/browser.js";
import { startRealCar, startSim } from "./support/car.js";

/** Waits until the view holds many pixels of a colour. */
function paints(page, colour) {
  const count = ([red, green, blue]) => {
    const canvas = document.querySelector("#view");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, i) => value === red && data[i + 1] === green && data[i + 2] === blue).length;
  };
  return until(page, async () => (await page.evaluate(count, colour)) > 100);
}
const [ARMED_CAR, LIDAR] = [
  [0xc6, 0xf2, 0x4e],
  [0x55, 0xd6, 0xff],
];

test("every layout keeps the controls in reach, and passes axe", async (t) => {
  const car = await startSim(t);
  const small = { ...PHONE, viewport: { width: 320, height: 520 } };
  for (const [name, device] of Object.entries({ LAPTOP, PHONE, PHONE_SIDEWAYS, small })) {
    await t.test(name, async (t) => {
      const page = await open(t, car.link, device);
      await page.locator("#reset").waitFor();
      await assertAccessible(page);
      await page.getByRole("button", { name: "Settings" }).click();
      await page.getByRole("button", { name: "Show pairing code" }).click();
      await assertAccessible(page);
      for (const control of ["#arm", "#stop", "#steer", "#throttle"]) {
        const { x, y, width, height } = await page.locator(control).boundingBox();
        assert(Math.min(width, height) >= 44, `${control} is too small`);
        assert(x + width <= device.viewport.width && y + height <= device.viewport.height, `${control} is cut off`);
        await page.hover(control, { trial: true });
      }
    });
  }
  await t.test("unpaired", async (t) => {
    const page = await open(t, car.url, PHONE);
    await shows(page, "h1", "Pair with this car");
    await assertAccessible(page);
  });
});

test("the simulator's page", async (t) => {
  // The lidar fails once the car moves, so that automatic braking cannot keep it off the wall.
  const car = await startSim(t, "--fault", "dropout=lidar", "--fault-after", "1ms");
  const page = await open(t, car.link);

  await t.test("draws the car and its scan, which keeps off the steering socket", async () => {
    await arm(page, () => activate(page, "#arm"));
    await paints(page, ARMED_CAR);
    await paints(page, LIDAR);
    await shows(page, "#delay", /\d+ ms/);
    const registered = await page.evaluate(() => wire.sockets.map((socket) => socket.registered));
    const scanning = registered.filter((addresses) => addresses.includes("sensor.scan"));
    assert.equal(scanning.length, 1);
    assert(!scanning[0].includes("car.state"));
    await activate(page, "#camera");
    await shows(page, "#camera", "Follow car");
  });

  await t.test("counts a collision, and puts the car back", async () => {
    for (const key of ["ArrowUp", "ArrowLeft"]) await page.keyboard.down(key);
    await shows(page, "#collisions", /[1-9]/);
    await activate(page, "#stop");
    await shows(page, "#headline", "Stopped");
    const { truth: crashed } = await snapshot(page);
    await activate(page, "#reset");
    await until(page, ({ truth }) => truth.speed === 0 && Math.hypot(truth.x - crashed.x, truth.y - crashed.y) > 0.2);
  });

  await t.test("trims the steering's centre", async () => {
    await activate(page, '[aria-controls="drawer"]');
    await activate(page, "#trim-right");
    await page.keyboard.press("Enter");
    await shows(page, "#trim", "10 µs right");
    await page.reload();
    await activate(page, '[aria-controls="drawer"]');
    await shows(page, "#trim", "10 µs right");
  });

  await t.test("shows markup from the car as text", async () => {
    await arm(page);
    const reason = '<img src="icon.svg"> & <b>bold</b>';
    await page.evaluate((body) => wire.sockets[0].send(JSON.stringify({ type: "send", address: "car.stop", body })), {
      reason,
    });
    await shows(page, "#reason", reason);
    assert.equal(await page.locator("#reason *").count(), 0);
  });
});

test("a real car's page shows its power, and nothing of the simulator", async (t) => {
  const car = await startRealCar(t);
  const page = await open(t, car.link, PHONE);
  await shows(page, "h1", "buggy");
  await arm(page);
  await page.keyboard.down("ArrowUp");
  await shows(page, ".speed", /Power\s+30 %/);
  await paints(page, ARMED_CAR);
  for (const selector of ["#reset", ".laps"]) assert.equal(await page.isVisible(selector), false);
});
