/** @import { Context, Panel } from "../main.js" */
import { find, html, setText } from "../dom.js";

/** @returns {Panel} */
export function keyboardHelp() {
  const element = html`
    <div class="setting keyboard">
      <h2>Keyboard</h2>
      <dl class="keys">
        <dt>Drive</dt>
        <dd><kbd>↑</kbd><kbd>←</kbd><kbd>↓</kbd><kbd>→</kbd> or <kbd>WASD</kbd></dd>
        <dt>Brake</dt><dd><kbd>B</kbd></dd>
        <dt>Arm</dt><dd><kbd>Enter</kbd></dd>
        <dt>Stop</dt><dd><kbd>Space</kbd> or <kbd>Esc</kbd></dd>
      </dl>
    </div>`;
  return { element };
}

/**
 * @param {Context} context
 * @returns {Panel}
 */
export function gamepadHelp({ driver }) {
  const element = html`
    <div class="setting">
      <h2>Gamepad</h2>
      <p id="gamepad"></p>
      <dl class="keys">
        <dt>Steer</dt><dd>Left stick</dd>
        <dt>Throttle</dt><dd>Triggers or right stick</dd>
        <dt>Brake</dt><dd><kbd>X</kbd> or <kbd>□</kbd></dd>
        <dt>Arm</dt><dd><kbd>Start</kbd></dd>
        <dt>Stop</dt><dd><kbd>B</kbd> or <kbd>○</kbd></dd>
      </dl>
    </div>`;
  return {
    element,
    update() {
      setText(find(element, "p"), driver.gamepads.connected ? "Connected." : "Press any button on it to connect.");
    },
  };
}
