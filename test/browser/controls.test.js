import assert from "node:assert/strict";
import { test } from "node:test";
import { arm, fingers, open, PHONE, PHONE_SIDEWAYS, shows, snapshot, stays, until } from "./support/browser.js";
import { startSim } from "./support/car.js";

const atRest = ({ command }) => command.throttle === 0 && command.steer === 0;
const disarmed = ({ state }) => state.status === "disarmed";

test("keyboard", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  const keys = page.keyboard;

  await t.test("arming is refused, with the reason, while the throttle is held", async () => {
    await until(page, ({ state }) => state.blocked === "");
    for (const key of ["KeyW", "KeyB"]) await keys.down(key);
    await until(page, ({ command }) => command.throttle > 0.5);
    await keys.press("Enter");
    await shows(page, "#warning", /Cannot arm: .*throttle/);
    await stays(page, disarmed);
    for (const key of ["KeyW", "KeyB"]) await keys.up(key);
  });

  await t.test("pulling back brakes while the car rolls, and then reverses", async () => {
    await arm(page, () => keys.press("Enter"));
    await keys.down("ArrowUp");
    await until(page, ({ truth }) => truth.speed > 1.2);
    await keys.up("ArrowUp");
    await keys.down("ArrowDown");
    await until(page, ({ truth }) => truth.throttle_us < 1500 && truth.speed > 0);
    await until(page, ({ command, truth }) => command.throttle < 0 && truth.speed < -0.3);
    await keys.down("KeyB");
    await until(page, ({ command }) => command.brake === 1 && command.throttle === 0);
    for (const key of ["ArrowDown", "KeyB"]) await keys.up(key);
  });

  await t.test("after a blur, a key must be pressed afresh", async () => {
    for (const key of ["KeyW", "KeyD"]) await keys.down(key);
    await until(page, ({ state }) => state.throttle > 0 && state.steer > 0);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    // A key that is down already goes down again as an auto-repeat.
    await keys.down("KeyW");
    await stays(page, atRest);
    for (const key of ["KeyW", "KeyD"]) await keys.up(key);
    await keys.down("KeyW");
    await until(page, ({ state }) => state.throttle > 0);
  });

  await t.test("Escape stops, and a throttle held through the stop moves nothing", async () => {
    await keys.press("Escape");
    await until(page, disarmed);
    await arm(page);
    await keys.down("KeyW");
    await stays(page, ({ state }) => state.throttle === 0);
    await keys.up("KeyW");
  });

  await t.test("Space stops, even with the focus on Arm", async () => {
    await page.focus("#arm");
    await keys.press("Space");
    await until(page, disarmed);
    await keys.press("Space");
    await stays(page, disarmed);
  });

  await t.test("hiding the page stops the car, and says why", async () => {
    await arm(page);
    await page.evaluate(() => {
      Object.defineProperty(document, "hidden", { value: true });
      document.dispatchEvent(new Event("visibilitychange"));
    });
    await shows(page, "#reason", "page was hidden");
    const { commands } = await snapshot(page);
    await stays(page, (now) => disarmed(now) && now.commands === commands);
  });
});

test("touch", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link, PHONE);
  const hand = await fingers(page);
  async function holdBothSticks() {
    for (const stick of ["#steer", "#throttle"]) await hand.press(stick);
    await hand.slide("#steer", -50, 0);
    await hand.slide("#throttle", 0, -40);
    await until(page, ({ state }) => state.throttle > 0 && state.steer < 0);
  }
  async function liftBoth() {
    for (const stick of ["#steer", "#throttle"]) await hand.lift(stick);
  }

  await t.test("Arm works while a thumb rests on a stick", async () => {
    await hand.press("#steer");
    await arm(page, () => hand.press("#arm").then(() => hand.lift("#arm")));
    await hand.lift("#steer");
  });

  await t.test("two thumbs drive, and never zoom, scroll or select", async () => {
    await holdBothSticks();
    await hand.slide("#throttle", 30, -200);
    await until(page, ({ command }) => command.throttle === 1);
    await hand.lift("#throttle");
    await until(page, ({ command }) => command.throttle === 0 && command.steer < 0);
    await hand.lift("#steer");
    await until(page, atRest);
    const { x, y } = await page.locator("#steer").boundingBox();
    await hand.session.send("Input.synthesizeTapGesture", { x: x + 40, y: y + 15, tapCount: 2 });
    const view = await page.evaluate(() => [visualViewport.scale, visualViewport.pageTop, String(getSelection())]);
    assert.deepEqual(view, [1, 0, ""]);
  });

  await t.test("Stop acts as a third finger lands", async () => {
    await holdBothSticks();
    await hand.press("#stop");
    await until(page, disarmed);
    await hand.lift("#stop");
    await liftBoth();
  });

  await t.test("after a rotation, a stick must be touched afresh", async () => {
    await arm(page, () => page.tap("#arm"));
    await holdBothSticks();
    await page.setViewportSize(PHONE_SIDEWAYS.viewport);
    await until(page, atRest);
    await hand.slide("#throttle", 0, -10);
    await stays(page, atRest);
    await liftBoth();
    await holdBothSticks();
  });

  await t.test("a touch that the system takes away lets go", async () => {
    await hand.session.send("Input.dispatchTouchEvent", { type: "touchCancel", touchPoints: [] });
    await until(page, atRest);
  });
});

test("gamepad", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  const [STOP, BRAKE, FORWARD, ARM] = [1, 2, 7, 9];
  /** Sets the pad's whole state, and waits until the page has read it. */
  async function pad({ axes = [0.05, 0, 0, -0.05], held = [], mapping = "standard", connected = true } = {}) {
    const buttons = Array.from({ length: 17 }, (_, i) => ({ pressed: held.includes(i), value: +held.includes(i) }));
    await page.evaluate(
      (gamepad) =>
        new Promise((read) => {
          navigator.getGamepads = () => {
            if (new Error().stack.includes("Gamepads.poll")) read(); // the settings look at pads too
            return [null, gamepad];
          };
        }),
      connected ? { index: 1, connected, mapping, axes, buttons } : null,
    );
  }
  const pressStart = () => pad({ held: [ARM] }).then(() => pad());

  await t.test("a pad in an unknown layout is ignored", async () => {
    await pad({ mapping: "" });
    await pad({ mapping: "", axes: [0, 0, -1, -1] });
    await shows(page, "#warning", "gamepad is ignored");
    await stays(page, atRest);
  });

  await t.test("it arms, drives, brakes and stops", async () => {
    await pad();
    await arm(page, pressStart);
    await stays(page, atRest);
    await pad({ axes: [1, 0, 0, 0], held: [FORWARD] });
    await until(page, ({ state }) => state.throttle > 0 && state.steer === 1);
    await pad({ held: [FORWARD, BRAKE] });
    await until(page, ({ command }) => command.brake === 1 && command.throttle === 0);
    await pad({ held: [STOP] });
    await until(page, disarmed);
  });

  await t.test("after a blur, it must return to rest", async () => {
    await pad();
    await arm(page, pressStart);
    await pad({ axes: [0, 0, 0, -1] });
    await until(page, ({ command }) => command.throttle === 1);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await stays(page, atRest);
    await pad();
    await pad({ held: [FORWARD] });
    await until(page, ({ command }) => command.throttle === 1);
  });

  await t.test("losing it stops the car, and says why", async () => {
    await pad({ connected: false });
    await shows(page, "#reason", "gamepad was disconnected");
    await stays(page, (now) => disarmed(now) && atRest(now));
  });
});

test("a second browser watches, changes nothing, and can stop the car", async (t) => {
  const car = await startSim(t);
  const driver = await open(t, car.link, PHONE);
  await arm(driver);
  const spectator = await open(t, car.link, PHONE);
  await shows(spectator, "#headline", "Someone else is driving");

  await spectator.keyboard.down("ArrowUp");
  await spectator.keyboard.press("Enter");
  await spectator.evaluate(() => dispatchEvent(new Event("pagehide")));
  await stays(spectator, ({ state, commands, stops }) => state.driver !== 0 && commands === 0 && stops === 0);

  await spectator.tap("#stop");
  await shows(driver, "#headline", "Stopped");
  await arm(spectator);
  await shows(driver, "#headline", "Someone else is driving");
});
