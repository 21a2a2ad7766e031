/** @import { Context, Panel } from "../../main.js" */
/** @import { Script } from "./roster.js" */
import { find, html, setText } from "../../dom.js";
import { listedScripts } from "./roster.js";

/**
 * Each script, with its latest error.
 * @param {Context} context
 * @returns {Panel}
 */
export function list({ car }) {
  const element = html`
    <div class="setting" id="scripts" hidden>
      <h2>Scripts</h2>
      <p>Saving a script reloads it. Reloading the pilot that is driving stops the car.</p>
      <ul></ul>
    </div>`;
  const rows = find(element, "ul");

  return {
    element,
    update() {
      const scripts = listedScripts(car);
      element.hidden = scripts.length === 0;
      // Rows are kept, so that focus and selected text survive.
      while (rows.children.length > scripts.length) rows.lastElementChild?.remove();
      while (rows.children.length < scripts.length) {
        rows.append(html`<li><strong></strong><span class="state"></span><pre tabindex="-1"></pre></li>`);
      }
      for (const [index, script] of scripts.entries()) show(/** @type {HTMLElement} */ (rows.children[index]), script);
    },
  };
}

/**
 * @param {HTMLElement} row
 * @param {Script} script
 */
function show(row, script) {
  row.dataset.tone = script.error ? "fault" : script.running ? "go" : "wait";
  setText(find(row, "strong"), script.file);
  setText(find(row, ".state"), describe(script));
  const error = find(row, "pre");
  error.hidden = !script.error;
  setText(error, script.error);
}

/** @param {Script} script */
function describe({ pilot, running, version, error, outdated }) {
  if (!running) return error ? "Not running" : "Loading…";
  if (outdated) return `Not reloaded: version ${version} still runs`;
  if (error) return `Version ${version} had an error`;
  return pilot ? `The ${pilot} pilot, version ${version}` : `Running version ${version}`;
}
