import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { arm, open, PHONE, shows, snapshot, until } from "./support/browser.js";
import { scratchFolder, startRealCar, startSim } from "./support/car.js";

/** Writes a short, lopsided circuit, with the car's start at (0, 0) facing +x. */
function smallTrack() {
  const [width, height, resolution] = [180, 130, 0.05];
  const rows = Array.from({ length: height }, (_, row) =>
    Array.from({ length: width }, (_, column) => {
      const [x, y] = [column * resolution - 4.5, (height - row) * resolution - 1.2];
      const ring = Math.hypot(Math.max(Math.abs(x) - 1.3, 0), y - 1.9);
      const bay = x > -1.5 && x < -0.8 && y > 4 && y < 5.1;
      return (ring > 1 && ring < 2.8) || bay ? 255 : 0;
    }).join(" "),
  );
  const folder = scratchFolder();
  writeFileSync(join(folder, "small.pgm"), `P2\n${width} ${height}\n255\n${rows.join("\n")}\n`);
  writeFileSync(join(folder, "small.yaml"), `image: small.pgm\nresolution: ${resolution}\norigin: [-4.5, -1.2, 0]\n`);
  return join(folder, "small.yaml");
}

async function openMap(page) {
  await page.getByRole("button", { name: "Settings" }).click();
  await page.click("#tab-map");
}

/** Counts the canvas's pixels of a colour, and finds their middle on the page. */
function painted(page, [red, green, blue]) {
  return page.locator("#map-view").evaluate(
    (canvas, colour) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const box = canvas.getBoundingClientRect();
      let [count, x, y] = [0, 0, 0];
      for (let i = 0; i < data.length / 4; i++) {
        if (colour.some((value, channel) => Math.abs(data[4 * i + channel] - value) > 2)) continue;
        [count, x, y] = [count + 1, x + (i % canvas.width), y + Math.floor(i / canvas.width)];
      }
      const scale = box.width / canvas.width / count;
      return { count, x: box.x + x * scale, y: box.y + y * scale };
    },
    [red, green, blue],
  );
}

const FLOOR = [0x2f, 0x36, 0x43];
const LINE = [0xc6, 0xf2, 0x4e];
const ARROW = [0xd5, 0xdb, 0xe5];

/** Keeps a pilot driving until a condition holds. On a busy machine the car may disarm, and a person would carry on. */
async function drive(t, page, pilot, done) {
  await page.click("#tab-pilots");
  await page.click(`[data-pilot="${pilot}"]`);
  await page.fill('[name="pilot-speed"]', "0.6");
  await page.click("#tab-map");
  while (!(await done())) {
    const { state, states } = await snapshot(page);
    if (state.status === "disarmed") await arm(page);
    if (state.mode === "manual") await page.click("#pilot-start");
    await until(page, (now) => now.states > states + 10);
    assert(!t.signal.aborted, `never true: ${done}`);
  }
  await page.click("#stop");
}

test("a lap is mapped and drawn, then chosen and raced after a restart", { timeout: 120_000 }, async (t) => {
  const home = scratchFolder();
  const car = await startSim(t, "--track", smallTrack());
  await car.stop();
  await car.start({ CARCTL_HOME: home });
  const page = await open(t, car.link, PHONE);
  await openMap(page);

  await page.click("#map-new");
  await page.fill("#map-name", "../up");
  await page.click("#map-start");
  await shows(page, "#cockpit", "cannot start with a dot");
  const name = "Tom & Jerry's &lt;hall";
  await page.fill("#map-name", name);
  await page.press("#map-name", "Enter");
  await shows(page, "#map-travelled", `0 m · ${name}`);
  await until(page, async () => (await painted(page, FLOOR)).count > 1000);

  await drive(t, page, "gap", () => page.locator("#map-note", { hasText: "The lap has closed" }).count());
  await until(page, async () => (await painted(page, LINE)).count > 100);
  assert.equal(await page.inputValue("#map-choice"), name);
  assert.deepEqual(readdirSync(join(home, "maps")).sort(), [`${name}.png`, `${name}.yaml`, `${name}_centerline.csv`]);
  const steering = await page.evaluate(
    () => wire.sockets.find((socket) => socket.registered.includes("car.state")).registered,
  );
  assert.deepEqual(
    steering.filter((address) => address.startsWith("map.")),
    [],
  );

  await car.stop();
  await car.start({ CARCTL_HOME: home });
  await page.waitForFunction(() => document.querySelector("#map-choice").value === "");
  await page.selectOption("#map-choice", name);
  await shows(page, "#map-note", "Press where the car is");
  await until(page, async () => (await painted(page, ARROW)).count < 20 && (await painted(page, FLOOR)).count > 1000);

  // The car is back at the start, which is 1.9 m below the middle of 31 m² of floor.
  const middle = await painted(page, FLOOR);
  const metre = Math.sqrt(middle.count / 31);
  const start = { x: middle.x, y: middle.y + 1.9 * metre };
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  await page.mouse.move(start.x + 60, start.y - 5, { steps: 3 });
  await page.mouse.up();
  const hint = await page.evaluate(() => wire.sent["map.place"]);
  assert(Math.hypot(hint.x, hint.y) < 0.5 && hint.yaw > 0 && hint.yaw < 0.2, JSON.stringify(hint));
  await page.waitForFunction(() => {
    const { x, y } = wire.got["pilot.pose"];
    return Math.hypot(x, y) < 0.15 && !document.querySelector("#map-note").textContent;
  });
  const arrow = await painted(page, ARROW);
  assert(Math.hypot(arrow.x - start.x, arrow.y - start.y) < 0.6 * metre, JSON.stringify({ arrow, start }));

  await drive(t, page, "raceline", async () => (await snapshot(page)).truth.y > 2);
  assert.equal((await snapshot(page)).truth.collisions, 0);
});

test("a real car without a lidar says why it cannot map", async (t) => {
  const car = await startRealCar(t);
  const page = await open(t, car.link);
  await openMap(page);
  await shows(page, "#map-note", "no map in use");
  assert(await page.isDisabled("#map-place"));
  await page.click("#map-new");
  await shows(page, "#map-note", "needs a lidar");
});
