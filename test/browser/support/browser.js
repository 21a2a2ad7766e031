// Opens the page in Chromium, and watches what passes between it and the car.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const LAPTOP = { viewport: { width: 1100, height: 720 } };
export const PHONE = { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true };
export const PHONE_SIDEWAYS = { ...PHONE, viewport: { width: 720, height: 340 } };

const PATIENCE_MS = 20_000;

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);
assert(executablePath, "the browser tests need chromium on PATH; on Debian, run `sudo apt install chromium`");

export const launchOptions = {
  executablePath,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.local 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
};

let browser;
after(async () => (await browser)?.close());

/** Runs in the page. `wire.got` and `wire.sent` hold the newest body by address, and `wire.count` the sends. */
function tapSockets() {
  const wire = { got: {}, sent: {}, count: {}, sockets: [] };
  window.wire = wire;
  window.WebSocket = class extends WebSocket {
    registered = [];

    constructor(url) {
      super(url);
      wire.sockets.push(this);
      this.addEventListener("message", ({ data }) => {
        const { type, address, body } = JSON.parse(data);
        if (type === "rec") wire.got[body?.walls ? "sim.track" : address] = body;
        if (address === "car.state") wire.count[address] = (wire.count[address] ?? 0) + 1;
      });
    }

    send(text) {
      const { type, address, body } = JSON.parse(text);
      if (type === "register") this.registered.push(address);
      if (type === "send") {
        wire.sent[address] = body;
        wire.count[address] = (wire.count[address] ?? 0) + 1;
      }
      super.send(text);
    }
  };
}

/** Opens an address in a new browser profile. The test fails if the page throws or breaks its own policy. */
export async function open(t, url, device = LAPTOP) {
  browser ??= chromium.launch(launchOptions);
  const context = await (await browser).newContext(device);
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(tapSockets);
  await page.goto(url);
  return page;
}

/** The newest messages that the page has seen and sent. */
export function snapshot(page) {
  return page.evaluate(() => ({
    state: wire.got["car.state"] ?? {},
    truth: wire.got["sim.truth"] ?? {},
    command: wire.sent["drive.manual"] ?? {},
    states: wire.count["car.state"] ?? 0,
    commands: wire.count["drive.manual"] ?? 0,
    stops: wire.count["car.stop"] ?? 0,
  }));
}

/** Waits until a snapshot meets a condition, and returns it. */
export async function until(page, condition) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const now = await snapshot(page);
    if (await condition(now)) return now;
    assert(Date.now() < deadline, `never true: ${condition}\nlast seen: ${JSON.stringify(now)}`);
    await page.waitForTimeout(15);
  }
}

/** Checks that a condition holds for a run of the car's states. */
export async function stays(page, condition) {
  const { states } = await snapshot(page);
  await until(page, (now) => {
    assert(condition(now), `no longer true: ${condition}\nseen: ${JSON.stringify(now)}`);
    return now.states > states + 15;
  });
}

export function shows(page, selector, text) {
  return page.locator(selector).filter({ hasText: text }).waitFor();
}

/** Waits until the car would arm, then arms it by `press`. */
export async function arm(page, press = () => page.click("#arm")) {
  await shows(page, "#headline", "Stopped");
  await until(page, ({ state }) => state.status === "disarmed" && state.blocked === "");
  await press();
  await shows(page, "#headline", "You are driving");
}

/** Real touches, several at once. Each finger has a name, and lands in the middle of an element. */
export async function fingers(page) {
  const session = await page.context().newCDPSession(page);
  const down = new Map();
  let count = 0;
  const dispatch = (type, touchPoints = [...down.values()]) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints });
  return {
    session,
    async press(selector) {
      const { x, y, width, height } = await page.locator(selector).boundingBox();
      down.set(selector, { id: ++count, x: x + width / 2, y: y + height / 2 });
      await dispatch("touchStart");
    },
    async slide(selector, dx, dy) {
      const finger = down.get(selector);
      Object.assign(finger, { x: finger.x + dx, y: finger.y + dy });
      await dispatch("touchMove");
    },
    async lift(selector) {
      const finger = down.get(selector);
      down.delete(selector);
      await dispatch("touchEnd", [finger]);
    },
  };
}
