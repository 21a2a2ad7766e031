import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, assertAccessible, tabTo } from "./support/access.js";
import { arm, open, shows, until } from "./support/browser.js";
import { startSim } from "./support/car.js";

/** Runs in the page. Lists the controls in view that Tab passes over. */
function outOfReach(panel) {
  return [...panel.querySelectorAll("button, input, select, textarea, summary, a, [role=button]")]
    .filter((control) => control.checkVisibility() && control.tabIndex < 0)
    .map((control) => control.outerHTML);
}

test("the page, by keyboard alone", async (t) => {
  const car = await startSim(t);
  const page = await open(t, car.link);
  await shows(page, "#headline", "Stopped");

  await t.test("every tab opens, passes axe, and keeps its controls in reach", async () => {
    await activate(page, '[aria-controls="drawer"]');
    const slots = await page.locator("[data-tab]").evaluateAll((tabs) => tabs.map((tab) => tab.dataset.slot));
    assert(slots.length >= 7);
    for (const slot of slots) {
      await activate(page, `#tab-${slot}`);
      const panel = page.locator(`[data-tab][data-slot="${slot}"]`);
      await panel.locator(":visible").first().waitFor();
      await assertAccessible(page, "#drawer");
      assert.deepEqual(await panel.evaluate(outOfReach), []);
    }
  });

  await t.test("it arms, drives and stops, with the drawer open and the focus in sight", async () => {
    await tabTo(page, "#arm");
    assert.notEqual(await page.locator("#arm").evaluate((button) => getComputedStyle(button).outlineStyle), "none");
    await arm(page, () => page.keyboard.press("Enter"));
    for (const key of ["ArrowUp", "ArrowRight"]) await page.keyboard.down(key);
    await until(page, ({ state, truth }) => state.steer > 0 && truth.speed > 0.1);
    await page.keyboard.press("Space");
    await until(page, ({ state, stops }) => stops > 0 && state.status === "disarmed");
    await shows(page, "#headline", "Stopped");
    await assertAccessible(page);
  });
});
