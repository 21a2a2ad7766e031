import assert from "node:assert/strict";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { arm, launchOptions, open, shows, until } from "./support/browser.js";
import { SECRET, scratchFolder, startSim } from "./support/car.js";

test("pairing hides the secret, and survives a browser restart", async (t) => {
  const car = await startSim(t);
  const profile = scratchFolder();
  for (const address of [car.link, car.url]) {
    const context = await chromium.launchPersistentContext(profile, launchOptions);
    try {
      const page = await context.newPage();
      await page.goto(address);
      await shows(page, "#headline", "Stopped");
      assert.equal(await page.evaluate(() => isSecureContext), false);
      const session = await context.newCDPSession(page);
      const { entries } = await session.send("Page.getNavigationHistory");
      const readable = await page.evaluate(() => [location.href, document.cookie, document.body.innerHTML]);
      assert(![...entries.map((entry) => entry.url), ...readable].join().includes(SECRET));
    } finally {
      await context.close();
    }
  }
});

test("an unpaired page says how to pair, and takes a link by paste or in the address bar", async (t) => {
  const car = await startSim(t);
  const page = await open(t, `${car.url}#token=wrong`);
  await shows(page, "#pairing-error", "refused that link");
  assert.equal(await page.isVisible("#stop"), false);
  await page.fill("#pasted-link", ` ${car.link} `);
  await page.keyboard.press("Enter");
  await shows(page, "#headline", "Stopped");

  const other = await open(t, car.url);
  await shows(other, "h1", "Pair with this car");
  await other.goto(car.link);
  await shows(other, "#headline", "Stopped");
  assert.equal(other.url(), car.url);
});

test("a paired page shows the code that pairs another", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  await page.getByRole("button", { name: "Settings" }).click();
  await shows(page, "#local-only", "--listen :8080");
  await page.getByRole("button", { name: "Show pairing code" }).click();

  const { drawn, qr } = await page.evaluate(async () => {
    const canvas = document.querySelector("#qr");
    const pen = canvas.getContext("2d");
    const row = (y) => pen.getImageData(0, y, canvas.width, 1).data.filter((_, i) => i % 4 === 0);
    const drawn = Array.from({ length: canvas.height }, (_, y) => [...row(y)].map((red) => (red ? 0 : 1)).join(""));
    return { drawn, qr: (await (await fetch("/pair")).json()).qr };
  });
  const margin = Array(4).fill("0".repeat(qr.length + 8));
  assert.deepEqual(drawn, [...margin, ...qr.map((row) => `0000${row}0000`), ...margin]);

  const second = await open(t, await page.textContent("#pairing-link"));
  await shows(second, "#headline", "Stopped");
});

test("the page comes back by itself after the car restarts, freezes or changes its secret", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  await arm(page);
  await page.keyboard.down("ArrowUp");
  await until(page, ({ command }) => command.throttle > 0);

  await car.stop();
  await shows(page, "#headline", "Reconnecting");
  await car.start();
  // The key is still down, and the car arms only because the page has let go of it.
  await arm(page);

  car.signal("SIGSTOP");
  await shows(page, "#headline", "Reconnecting");
  await until(page, () => page.evaluate(() => wire.sockets.every((socket) => socket.readyState !== WebSocket.OPEN)));
  car.signal("SIGCONT");
  await shows(page, "#headline", "Stopped");

  await car.stop();
  await car.start({ CARCTL_TOKEN: `another-${SECRET}` });
  await shows(page, "h1", "Pair with this car");
});
