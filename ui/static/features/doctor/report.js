/** @import { Context, Panel } from "../../main.js" */
import { find, html, onTap, setText } from "../../dom.js";

/** @typedef {{name: string, verdict: keyof typeof VERDICTS, detail: string, cure: string}} Finding */

/** In the order shown. */
const VERDICTS = { failed: "Failed", warning: "Warning", skipped: "Skipped", ok: "OK" };

/**
 * The report of `carctl doctor`, on request.
 * @param {Context} context
 * @returns {Panel}
 */
export function report({ car }) {
  const element = html`
    <div class="setting" id="doctor" hidden>
      <h2>Health check</h2>
      <p>Looks at the Pi, its power, its network and each device. It changes nothing, and moves nothing.</p>
      <button type="button" id="doctor-check">Check the car</button>
      <p id="doctor-summary" role="status"></p>
      <ul id="doctor-findings" aria-label="Results of the health check"></ul>
    </div>`;
  const [summary, list] = [find(element, "#doctor-summary"), find(element, "#doctor-findings")];
  let checking = false;

  onTap(find(element, "#doctor-check"), async () => {
    if (checking) return;
    checking = true;
    list.replaceChildren();
    setText(summary, "Checking…");
    try {
      /** @type {{findings: Finding[]}} */
      const { findings } = await car.link.request("doctor.check");
      const order = Object.keys(VERDICTS);
      list.append(...findings.sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict)).map(row));
      setText(summary, summarise(findings));
      summary.scrollIntoView(); // On a phone, the results start below the drawer's edge.
    } catch (error) {
      setText(summary, `Cannot check: ${/** @type {Error} */ (error).message}`);
    }
    checking = false;
  });

  return {
    element,
    update() {
      element.hidden = car.info?.simulated ?? true;
    },
  };
}

/** @param {Finding[]} findings */
function summarise(findings) {
  const [failed, warned] = ["failed", "warning"].map((kind) => findings.filter((f) => f.verdict === kind).length);
  if (failed > 0) return `${failed} of ${findings.length} checks failed.`;
  return warned > 0 ? "Nothing failed, but see the warnings." : "Nothing failed.";
}

/** @param {Finding} finding */
function row({ name, verdict, detail, cure }) {
  const item = html`<li><strong></strong><span class="verdict"></span><p class="detail"></p><p class="cure"></p></li>`;
  item.dataset.verdict = verdict;
  setText(find(item, "strong"), name);
  setText(find(item, ".verdict"), VERDICTS[verdict]);
  find(item, ".detail").append(...withCommands(detail));
  find(item, ".cure").append(...withCommands(cure));
  return item;
}

/**
 * Sets apart what stands between backticks.
 * @param {string} text
 */
function withCommands(text) {
  return text.split("`").map((piece, i) => {
    if (i % 2 === 0) return piece;
    const code = html`<code></code>`;
    setText(code, piece);
    return code;
  });
}
