/** @import { Panel } from "../../main.js" */
/** @import { Archive, Recording } from "./archive.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { sentence } from "../../panels/status.js";
import { summary } from "./archive.js";

const CONFIRM_MS = 5000;
const TRIMMED_SECONDS = 5;

/** @param {Archive} archive */
export function stopList(archive) {
  const element = html`
    <div class="setting files" id="stops">
      <h2 tabindex="-1">Unplanned stops</h2>
      <p class="none">None yet. The car saves the 30 s before each.</p>
      <ul aria-label="Unplanned stops"></ul>
    </div>`;
  return list(archive, element, "stops");
}

/** @param {Archive} archive */
export function recordingList(archive) {
  const element = html`
    <div class="setting files" id="recordings">
      <h2 tabindex="-1">Recordings</h2>
      <p class="none">None yet.</p>
      <ul aria-label="Recordings"></ul>
    </div>`;
  return list(archive, element, "recordings");
}

/**
 * A row lasts while its file is unchanged, so that a new file takes neither the focus nor a confirmation.
 * @param {Archive} archive
 * @param {HTMLElement} element
 * @param {"stops" | "recordings"} shelf
 * @returns {Panel}
 */
function list(archive, element, shelf) {
  const items = find(element, "ul");
  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();
  let shown = archive.files;

  return {
    element,
    update() {
      if (shown === archive.files) return;
      shown = archive.files;
      const before = rows;
      rows = new Map();
      for (const file of shown?.[shelf] ?? []) {
        const key = JSON.stringify(file);
        rows.set(key, before.get(key) ?? row(archive, shelf, file));
      }
      for (const [key, old] of before) {
        if (rows.has(key)) continue;
        if (old.contains(document.activeElement)) find(element, "h2").focus({ preventScroll: true });
        old.remove();
      }
      let next = items.firstElementChild;
      for (const item of rows.values()) {
        if (item === next) next = item.nextElementSibling;
        else items.insertBefore(item, next);
      }
      find(element, ".none").hidden = rows.size > 0;
    },
  };
}

/**
 * @param {Archive} archive
 * @param {"stops" | "recordings"} shelf
 * @param {Recording} file
 */
function row(archive, shelf, file) {
  const item = html`
    <li>
      <strong></strong>
      <p class="facts"></p>
      <div class="choices">
        <button type="button" class="examine">Timeline</button>
        <a download>Download</a>
        <button type="button" class="shorten">Drop last 5 s</button>
        <button type="button" class="delete">Delete</button>
      </div>
      <p class="problem" role="status"></p>
    </li>`;
  const { name, stop, laps, problem } = file;
  const isStop = shelf === "stops";
  const when = new Date(1000 * file.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const lapped = laps?.length ? `best lap ${Math.min(...laps).toFixed(2)} s` : "";
  setText(find(item, "strong"), stop ? sentence(stop.reason) : name);
  setText(find(item, ".facts"), [when, stop ? name : summary(file), lapped].filter(Boolean).join(" · "));
  setText(find(item, ".problem"), problem);
  find(item, "a").setAttribute("href", `/${shelf}/${encodeURIComponent(name)}.mcap`);

  const [examine, shorten] = [find(item, ".examine"), find(item, ".shorten")];
  examine.hidden = !isStop || Boolean(problem);
  shorten.hidden = isStop || Boolean(problem) || (!file.cut && file.seconds <= TRIMMED_SECONDS);
  onTap(examine, () => {
    archive.examined = { ...file };
  });
  /** @type {(action: string, address: string) => () => Promise<void>} */
  const change = (action, address) => async () =>
    setText(find(item, ".problem"), sentence(await archive.attempt(action, address, { name, stop: isStop })));
  onSecondTap(shorten, change("shorten it", "record.trim"));
  onSecondTap(find(item, ".delete"), change("delete it", "record.delete"));
  return item;
}

/**
 * Asks on the button itself, since the browser's own dialog would halt the page, and so the car.
 * @param {HTMLElement} button
 * @param {() => Promise<void>} act
 */
function onSecondTap(button, act) {
  const label = button.textContent;
  let timer = 0;
  /** @type {(step: string, text: string) => void} */
  const show = (step, text) => {
    button.dataset.step = step;
    setText(button, text);
  };
  onTap(button, async () => {
    clearTimeout(timer);
    if (button.dataset.step === "asking") {
      show("working", "Working…");
      await act();
      show("", label);
    } else if (button.dataset.step !== "working") {
      show("asking", "Sure?");
      timer = setTimeout(() => show("", label), CONFIRM_MS);
    }
  });
}
