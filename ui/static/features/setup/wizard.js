/** @import { Context, Panel } from "../../main.js" */
/** @import { Choice, Step } from "./session.js" */
import { Latest } from "../../car/car.js";
import { context2D, find, html, onTap, setText } from "../../dom.js";
import { Prober } from "./prober.js";
import { refusal, sessionOf } from "./session.js";

const markup = () => html`
  <dialog class="wizard" aria-labelledby="wizard-title">
    <header>
      <button type="button" id="wizard-back">Back</button>
      <progress aria-label="Progress"></progress>
      <button type="button" id="wizard-cancel">Cancel</button>
    </header>
    <div class="question">
      <h2 id="wizard-title" tabindex="-1"></h2>
      <p id="wizard-text"></p>
      <div class="dial">
        <button type="button" class="icon" id="dial-down" aria-label="Lower">−</button>
        <output id="dial-value" for="dial"></output>
        <button type="button" class="icon" id="dial-up" aria-label="Higher">+</button>
        <input type="range" id="dial" aria-labelledby="wizard-title">
      </div>
      <p id="wizard-error" class="refusal" role="alert"></p>
      <div class="choices"></div>
      <canvas id="wizard-video" width="320" height="240" role="img" aria-label="The camera's view"></canvas>
    </div>
    <footer>
      <button type="button" id="wizard-hold"></button>
      <button type="button" id="wizard-stop">Stop</button>
    </footer>
  </dialog>`;

/**
 * Shows the steps of a calibration. What they ask is the car's business.
 * @param {Context} context
 * @returns {Panel}
 */
export function wizard(context) {
  const { car, driver } = context;
  const session = sessionOf(car);
  const prober = new Prober(context);
  /** @type {Latest<{sensors: {sensor: string, condition: string, problem: string, reading: string}[] | null}>} */
  const sensors = new Latest(car.link, "sensor.status");
  const element = /** @type {HTMLDialogElement} */ (markup());
  const dial = /** @type {HTMLInputElement} */ (find(element, "#dial"));
  const hold = find(element, "#wizard-hold");
  const video = /** @type {HTMLCanvasElement} */ (find(element, "canvas"));
  /** @type {Step | undefined} */
  let shown;

  /** @param {string} choice */
  function answer(choice) {
    prober.clear();
    prober.error = "";
    if (shown) session.answer(shown.id, choice, prober.value).then(update);
  }

  function readDial() {
    prober.value = dial.valueAsNumber;
    setText(find(element, "output"), `${prober.value} ${shown?.dial?.unit ?? ""}`);
  }

  /** @param {number} steps */
  function nudge(steps) {
    dial.value = String(prober.value + steps * (shown?.dial?.step ?? 0));
    readDial();
  }

  /** @param {Choice} choice */
  function choiceButton({ id, label, detail, sensor }) {
    const button = html`<button type="button"><b></b><small></small></button>`;
    Object.assign(button.dataset, { choice: id, sensor });
    setText(find(button, "b"), label);
    setText(find(button, "small"), detail);
    onTap(button, () => answer(id));
    return button;
  }

  /** @param {Step} step */
  function show(step) {
    shown = step;
    element.dataset.step = step.name;
    setText(find(element, "h2"), step.title);
    setText(find(element, "#wizard-text"), step.text);
    find(element, "progress").setAttribute("value", String(step.progress));
    find(element, "#wizard-back").style.visibility = step.back ? "" : "hidden";
    find(element, ".choices").replaceChildren(...step.choices.map(choiceButton));
    find(element, ".dial").hidden = !step.dial;
    hold.hidden = !step.trial;
    video.hidden = !step.choices.some((choice) => choice.sensor === "camera");
    if (step.dial) {
      // Steps of the slider's own would move a start that lies between two of them.
      const { min, max, value } = step.dial;
      Object.assign(dial, { min, max, step: Math.min(step.dial.step, 1), value });
    }
    readDial();
    find(element, ".question").scrollTop = 0;
    find(element, "h2").focus();
  }

  function preview() {
    for (const { sensor, problem, reading, condition } of sensors.last?.sensors ?? []) {
      const detail = element.querySelector(`[data-sensor="${CSS.escape(sensor)}"] small`);
      if (detail instanceof HTMLElement) setText(detail, problem || reading || condition);
    }
    const live = document.querySelector("#video");
    if (!video.hidden && live instanceof HTMLCanvasElement) {
      context2D(video).drawImage(live, 0, 0, video.width, video.height);
    }
  }

  function update() {
    const step = (session.shown && session.setup?.step) || undefined;
    if (step && !element.open) element.showModal();
    if (!step && element.open) element.close();
    if (step?.id !== shown?.id) prober.clear();
    prober.trial = step?.trial ?? null;
    if (!step) shown = undefined;
    else if (step.id !== shown?.id) show(step);
    if (!step) return;
    element.setAttribute("aria-busy", String(session.waiting));
    hold.classList.toggle("running", prober.pulse > 0);
    setText(hold, prober.pulse > 0 ? "Running: let go to stop" : "Hold to run");
    setText(find(element, "#wizard-error"), refusal(session.error || prober.error));
    preview();
  }

  prober.attach(hold);
  prober.attach(dial);
  dial.addEventListener("input", readDial);
  onTap(find(element, "#dial-down"), () => nudge(-1));
  onTap(find(element, "#dial-up"), () => nudge(1));
  onTap(find(element, "#wizard-back"), () => answer("back"));
  onTap(find(element, "#wizard-cancel"), () => session.cancel());
  for (const type of ["pointerdown", "click"]) {
    find(element, "#wizard-stop").addEventListener(type, () => driver.stop());
  }
  // Escape stops the car, and leaves the wizard where it is.
  element.addEventListener("cancel", (event) => event.preventDefault());

  return { element, update };
}
