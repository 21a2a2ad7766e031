// Checks that a page can be used without sight, and without a pointer.

import assert from "node:assert/strict";
import axe from "axe-core";

export async function assertAccessible(page, within = "html") {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate((within) => axe.run(within, { resultTypes: ["violations"] }), within);
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
    [],
  );
}

/** Moves the focus to an element with Tab, or with Shift+Tab if it comes earlier. */
export async function tabTo(page, selector) {
  const keyTowards = (element) => {
    if (element === document.activeElement) return "";
    const earlier = document.activeElement.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING;
    return earlier ? "Shift+Tab" : "Tab";
  };
  const element = await page.waitForSelector(selector);
  for (let presses = 0; presses < 60; presses++) {
    const key = await element.evaluate(keyTowards);
    if (!key) return;
    await page.keyboard.press(key);
  }
  assert.fail(`Tab never reaches ${selector}`);
}

export async function activate(page, selector) {
  await tabTo(page, selector);
  await page.keyboard.press("Enter");
}
