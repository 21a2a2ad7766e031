/** @import { Panel } from "../../main.js" */
/** @import { Archive } from "./archive.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { sentence } from "../../panels/status.js";
import { size, summary } from "./archive.js";

/**
 * Starts and ends a recording, and takes a crash back out of it.
 * @param {Archive} archive
 * @returns {Panel}
 */
export function controls(archive) {
  const element = html`
    <div class="setting" id="recorder">
      <h2>Record a drive</h2>
      <div class="choices">
        <button type="button" id="record"></button>
        <button type="button" id="record-camera" aria-pressed="true">With video</button>
        <button type="button" id="record-trim">Drop last 5 s</button>
      </div>
      <p id="record-progress"></p>
      <p id="record-problem" class="problem" role="status"></p>
    </div>`;
  const [record, camera, trim] = ["#record", "#record-camera", "#record-trim"].map((id) => find(element, id));
  let withCamera = true;
  const waiting = new Set();
  let failure = "";

  /** @type {(action: string, address: string, body?: object) => Promise<void>} */
  async function act(action, address, body) {
    if (waiting.has(address)) return;
    waiting.add(address);
    failure = await archive.attempt(action, address, body);
    waiting.delete(address);
  }

  onTap(record, () => {
    if (record.dataset.active === "true") act("end the recording", "record.stop");
    else act("record", "record.start", { no_camera: !withCamera });
  });
  onTap(trim, () => act("drop the last 5 s", "record.trim", { name: "" }));
  onTap(camera, () => {
    withCamera = !withCamera;
  });

  return {
    element,
    update() {
      archive.refresh();
      const { status, files } = archive;
      const active = status?.active;
      record.dataset.active = String(Boolean(active));
      setText(record, active ? "End recording" : "Record");
      trim.hidden = !active;
      camera.hidden = Boolean(active) || !archive.car.has("camera");
      camera.setAttribute("aria-pressed", String(withCamera));
      const room = files ? `There is room for ${size(files.free)}.` : "";
      setText(find(element, "#record-progress"), active ? `${active.name} · ${summary(active)}` : room);
      setText(find(element, "#record-problem"), sentence(failure || archive.failure || status?.problem || ""));
    },
  };
}
