/** @import { Context, Panel } from "../../main.js" */
/** @import { Maps } from "./atlas.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { Atlas } from "./atlas.js";
import { Chart } from "./chart.js";

/**
 * Makes a map, chooses a saved one, and shows the car on it.
 * @param {Context} context
 * @returns {Panel}
 */
export function mapPanel({ car }) {
  const element = html`
    <div class="mapping">
      <div class="map-controls">
        <p id="map-note" role="status"></p>
        <div class="row" id="map-idle">
          <select id="map-choice" aria-label="Map in use"></select>
          <button type="button" id="map-place" aria-pressed="false">Place car</button>
          <button type="button" id="map-new">New map</button>
        </div>
        <div class="row" id="map-naming" hidden>
          <input id="map-name" maxlength="50" placeholder="Name (optional)" aria-label="Name of the new map" autocomplete="off">
          <button type="button" id="map-start">Start</button>
          <button type="button" id="map-back">Back</button>
        </div>
        <div class="row" id="map-making" hidden>
          <span id="map-travelled"></span>
          <button type="button" id="map-finish">Save now</button>
          <button type="button" id="map-cancel">Discard</button>
        </div>
      </div>
    </div>`;
  const part = (/** @type {string} */ name) => find(element, `#map-${name}`);
  const button = (/** @type {string} */ name) => /** @type {HTMLButtonElement} */ (part(name));
  const inView = () => chart.viewport.width > 0;
  const choice = /** @type {HTMLSelectElement} */ (part("choice"));
  const name = /** @type {HTMLInputElement} */ (part("name"));
  const atlas = new Atlas(car);
  const chart = new Chart(car, atlas);
  element.prepend(chart.element);
  let naming = false;
  let listed = "";

  onTap(part("new"), () => {
    naming = true;
  });
  onTap(part("back"), () => {
    naming = false;
  });
  onTap(part("place"), () => {
    chart.placing = !chart.placing;
  });
  onTap(part("finish"), () => car.ask("save the map", "map.finish"));
  onTap(part("cancel"), () => car.ask("discard the map", "map.cancel"));

  // A field that kept the focus would take the keys that drive.
  async function start() {
    name.blur();
    if (!(await car.ask("make a map", "map.start", { name: name.value }))) return;
    name.value = "";
    naming = false;
    chart.viewport.reset();
  }
  onTap(part("start"), start);
  name.addEventListener("keydown", (event) => event.key === "Enter" && start());
  choice.addEventListener("change", async () => {
    choice.blur();
    const chosen = await car.ask("use that map", "map.choose", { name: choice.value });
    chart.viewport.reset();
    chart.placing = Boolean(chosen?.has_map);
    listed = "";
  });

  /** @param {Maps} status */
  function listMaps({ using, given }) {
    const names = [...new Set(["", ...(atlas.names.value ?? []), using])];
    const wanted = JSON.stringify([names, using, given]);
    if (listed === wanted) return;
    listed = wanted;
    const none = given ? "The simulator's map" : "No map";
    choice.replaceChildren(...names.map((each) => new Option(each || none, each, false, each === using)));
  }

  /** @param {Maps} status */
  function advice({ making, note, refusal, has_map }) {
    if (making) return note;
    if (naming)
      return refusal || "Put the car on the track, then start. Drive one slow lap, by hand or with the gap pilot.";
    if (chart.placing) return "Press where the car is, and drag the way that it faces.";
    const waiting = has_map && atlas.pilot?.refusal;
    return waiting
      ? `Not ready: ${waiting}.`
      : note || (has_map ? "" : "There is no map in use. Make one, or choose one.");
  }

  return {
    element,
    update() {
      const { status } = atlas;
      if (!inView()) atlas.names.forget();
      if (!inView() || !status) return;
      atlas.refresh();
      listMaps(status);
      // A stray touch must not mislead a pilot that is steering by the map.
      const mayPlace = status.has_map && !status.making && !atlas.inUse;
      if (atlas.inUse || status.making) chart.placing = false;
      button("place").disabled = !mayPlace;
      button("place").setAttribute("aria-pressed", String(chart.placing));
      part("idle").hidden = naming || Boolean(status.making);
      part("naming").hidden = !naming || Boolean(status.making);
      part("making").hidden = !status.making;
      setText(part("travelled"), `${Math.round(status.travelled)} m · ${status.making}`);
      setText(part("note"), advice(status));
      chart.element.classList.toggle("stale", !car.state.fresh);
    },
    animate() {
      if (inView()) chart.draw();
    },
  };
}
