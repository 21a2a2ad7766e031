/** @import { Context, Panel } from "../../main.js" */
/** @import { Hangar, Param } from "./hangar.js" */
import { find, html, onTap, setText } from "../../dom.js";
import { slider } from "./slider.js";

/**
 * The chosen pilot's parameters, which take effect as they are moved.
 * @param {Context} context
 * @param {Hangar} hangar
 * @returns {Panel}
 */
export function tuning({ car }, hangar) {
  const element = html`
    <div class="setting">
      <h2>Tuning</h2>
      <div class="params"></div>
      <div class="pilot-names">
        <button type="button" id="tuning-defaults">Defaults</button>
        <button type="button" id="tuning-save"></button>
      </div>
    </div>`;
  const save = find(element, "#tuning-save");
  let shown = "";
  let saved = "";
  /** @type {{param: Param, control: ReturnType<typeof slider>}[]} */
  let rows = [];

  onTap(find(element, "#tuning-defaults"), () =>
    hangar.tune(Object.fromEntries(rows.map(({ param }) => [param.name, param.default]))),
  );
  onTap(save, async () => {
    const values = hangar.chosen?.values ?? {};
    if (await hangar.tune(values, true)) saved = JSON.stringify(values);
  });

  /** @param {Param} param */
  function row(param) {
    const step = 10 ** Math.floor(Math.log10((param.max - param.min) / 50 || 1));
    const control = slider({ ...param, label: param.name.replaceAll("_", " "), step }, (value) =>
      hangar.tune({ [param.name]: value }),
    );
    const help = html`<small></small>`;
    setText(help, param.help);
    control.element.append(help);
    return { param, control };
  }

  return {
    element,
    update() {
      const { name = "", params, values = {} } = hangar.chosen ?? {};
      if (name !== shown) {
        shown = name;
        rows = (params ?? []).map(row);
        find(element, ".params").replaceChildren(...rows.map(({ control }) => control.element));
      }
      element.hidden = rows.length === 0;
      for (const { param, control } of rows) {
        control.show(values[param.name], `${Number(values[param.name].toPrecision(3))} ${param.unit}`);
      }
      save.hidden = Boolean(car.info?.simulated);
      setText(save, saved === JSON.stringify(values) ? "Saved" : "Save in car.toml");
    },
  };
}
