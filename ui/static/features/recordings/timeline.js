/** @import { Panel } from "../../main.js" */
/** @import { Archive, Recording } from "./archive.js" */
/** @import { Moment } from "./trace.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { clamp } from "../../maths.js";
import { sentence } from "../../panels/status.js";
import { slider } from "../pilots/slider.js";
import { MEASURES, trace } from "./trace.js";

/**
 * What led up to an unplanned stop. A pointer or the slider scrubs through it.
 * @param {Archive} archive
 * @returns {Panel}
 */
export function timeline(archive) {
  const element = html`
    <div class="setting" id="timeline" hidden>
      <header>
        <h2 tabindex="-1"></h2>
        <button type="button">Close</button>
      </header>
      <div id="traces"><i class="stop"></i><i class="cursor"></i></div>
      <p id="moment"></p>
    </div>`;
  const [heading, plots, caption] = ["h2", "#traces", "#moment"].map((selector) => find(element, selector));
  const traces = MEASURES.map(trace);
  const scrubber = slider({ name: "moment", label: "Time", min: 0, max: 0, step: 1 }, point);
  plots.append(...traces.map((t) => t.element));
  plots.after(scrubber.element);

  /** @type {Recording | undefined} */
  let shown;
  /** @type {Moment[]} */
  let moments = [];
  let stopTick = 0;

  const span = () => (moments.at(-1)?.tick ?? 0) - moments[0].tick || 1;
  /** @param {number} tick */
  const share = (tick) => clamp((tick - moments[0].tick) / span());
  /** @param {number} tick */
  const indexAt = (tick) => Math.min(moments.filter((moment) => moment.tick < tick).length, moments.length - 1);

  /** @param {number} index */
  function point(index) {
    const moment = moments[index];
    const when = relative((moment.tick - stopTick) / 1000);
    scrubber.show(index, when);
    scrubber.input.valueAsNumber = index;
    scrubber.input.setAttribute("aria-valuetext", when);
    plots.style.setProperty("--cursor", String(share(moment.tick)));
    for (const t of traces) t.show(moment);
    setText(caption, doing(moment));
  }

  /** @param {PointerEvent} event */
  function scrub({ clientX }) {
    const { left, width } = plots.getBoundingClientRect();
    point(indexAt(moments[0].tick + ((clientX - left) / width) * span()));
  }
  plots.addEventListener("pointerdown", scrub);
  plots.addEventListener("pointermove", (event) => event.buttons > 0 && scrub(event));
  onTap(find(element, "button"), () => {
    archive.examined = undefined;
    find(document, "#stops h2").focus();
  });

  /** @param {Recording} file */
  async function open(file) {
    plots.hidden = scrubber.element.hidden = true;
    setText(heading, sentence(file.stop?.reason || file.name));
    setText(caption, "Loading…");
    heading.focus({ preventScroll: true });
    element.parentElement?.scrollTo(0, 0);
    try {
      const loaded = await archive.request("record.timeline", { name: file.name, stop: true });
      if (shown !== file) return;
      if (!loaded.moments?.length) throw new Error("the file has none");
      [moments, stopTick] = [loaded.moments, loaded.stop.tick];
    } catch (error) {
      if (shown === file) setText(caption, `Cannot show the timeline: ${/** @type {Error} */ (error).message}`);
      return;
    }
    for (const t of traces) t.draw(moments, share);
    plots.style.setProperty("--stop", String(share(stopTick)));
    scrubber.input.max = String(moments.length - 1);
    plots.hidden = scrubber.element.hidden = false;
    point(indexAt(stopTick) + moments.filter(({ tick }) => tick === stopTick).slice(1).length); // The last of equals.
  }

  return {
    element,
    update() {
      if (shown === archive.examined) return;
      shown = archive.examined;
      element.hidden = !shown;
      if (shown) open(shown);
    },
  };
}

/** @param {number} seconds */
function relative(seconds) {
  if (Math.abs(seconds) < 0.005) return "At the stop";
  return `${Math.abs(seconds).toFixed(2)} s ${seconds < 0 ? "before" : "after"} the stop`;
}

/** @param {Moment} moment */
function doing({ status, mode, reason }) {
  const driven = mode === "manual" ? "Driven by hand" : `Driven by the ${mode} pilot`;
  const headline = { armed: driven, disarmed: "Stopped", holding: "Holding" }[status] ?? "Calibrating";
  return sentence(reason ? `${headline}: ${reason}` : headline);
}
