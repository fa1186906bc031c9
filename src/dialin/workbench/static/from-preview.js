// A dropped preview: its parameters and their ranges, beside the thing itself.

import { el } from "../static/dom.js";
import { View } from "../static/view.js";
import { call, counted, finish, heading, icon, labelled, linkTo, numberInput, select } from "./parts.js";

export const WAYS_TO_JUDGE = {
  gallery: ["Pick the best of four", { kind: "best-of", k: 4 }],
  pair: ["Pick the better of two", { kind: "best-of", k: 2 }],
  slider: ["Drag a slider", "slider"],
  rating: ["Rate from 1 to 5", { kind: "rating", low: 1, high: 5 }],
};

export async function fromPreview(file, markup) {
  const tunables = file.tunables.map((each) => ({ ...each, keys: { ...each.keys }, now: each.value }));
  const setMarkup = (text) => call(`previews/${file.key}/markup`, { body: { markup: text } });
  if (markup) await setMarkup(markup);
  const parameters = tunables.map(({ name, keys }) => ({ name, ...keys, limits: [keys.low ?? 0, keys.high ?? 1] }));
  const view = new View({ parameters, measures: [], preview: { kind: "page", of: ".draft", key: file.key } }, "Live preview", null);
  const tally = el("p", { class: "muted" });

  function draw(replay = false) {
    const chosen = tunables.filter((each) => each.chosen);
    tally.textContent = `${counted(chosen.length, "parameter")} of ${tunables.length} switched on. ${chosen.length > 12 ? "Fewer take fewer answers." : "Drag to see how far each should go."}`;
    view.show(Object.fromEntries(tunables.map((each) => [each.name, each.chosen ? each.now : each.value])), replay);
  }

  function ranged(tunable, shown) {
    const { name, keys } = tunable, isFixedGrid = !keys.log;
    const slider = el("input", { type: "range", "aria-label": name, oninput() { set(slider.valueAsNumber); draw(); } });
    function set(value) {
      Object.assign(slider, { min: keys.low, max: keys.high, step: (isFixedGrid && (keys.integer ? 1 : keys.step)) || (keys.high - keys.low) / 200 });
      slider.value = tunable.now = Math.min(Math.max(value, keys.low), keys.high);
      shown.textContent = slider.ariaValueText = `${Number(tunable.now.toPrecision(4))}${keys.unit ?? ""}`;
    }
    const ends = ["low", "high"].map((end, index) => numberInput(`${["Lowest", "Highest"][index]} ${name}`, keys[end], (value) => {
      const next = { ...keys, [end]: value };
      if (next.low < next.high && !(keys.log && next.low <= 0)) {
        Object.assign(keys, next);
        if (keys.integer && !Number.isInteger(value)) delete keys.integer;
        if (keys.step > (keys.high - keys.low) / 2) delete keys.step;
        set(value); // to show what the new end looks like
        draw();
      }
      ends[index].value = keys[end];
    }));
    set(tunable.now);
    tunable.shuffle = () => { set(keys.low + Math.random() * (keys.high - keys.low)); set(slider.valueAsNumber); };
    return [ends[0], slider, ends[1]];
  }

  function listed(tunable) {
    const { values } = tunable.keys;
    const element = select(tunable.name, values.map((value, index) => [index, String(value)]), values.indexOf(tunable.now), (index) => {
      tunable.now = values[index];
      draw();
    });
    tunable.shuffle = () => { tunable.now = values[(element.value = Math.floor(Math.random() * values.length))]; };
    return element;
  }

  function row(tunable) {
    const shown = el("b");
    const controls = el("fieldset", { disabled: !tunable.chosen, "aria-label": `Range of ${tunable.name}` }, tunable.keys.values ? listed(tunable) : ranged(tunable, shown));
    const box = el("input", { type: "checkbox", checked: tunable.chosen, "aria-label": `Tune ${tunable.name}`, onchange() {
      controls.disabled = !(tunable.chosen = box.checked);
      draw();
    } });
    return el("li", {}, el("label", { class: "toggle" }, box, el("span", {}, tunable.name)), shown, controls);
  }

  const sample = file.markup !== null && el("details", { class: "card" }, el("summary", {}, "The markup that it is shown on"),
    el("textarea", { rows: 8, "aria-label": "Markup", spellcheck: "false", wrap: "off", async onchange({ target }) {
      await setMarkup(target.value).catch(bar.report);
      view.frame.src += "";
    } }, markup ?? file.markup));
  const name = el("input", { value: file.name, required: true, maxlength: 80 });
  const judging = select("How to answer", Object.entries(WAYS_TO_JUDGE).map(([key, [words]]) => [key, words]), "gallery");
  const bar = finish([labelled("Study name", name), labelled("How to answer", judging)], "Start tuning", async () => {
    const space = Object.fromEntries(tunables.filter((each) => each.chosen).map((each) => [each.name, each.keys]));
    const question = { slider: "Where does it look best?", rating: "How much do you like this?" }[judging.value];
    const body = { name: name.value.trim(), space, feedback: WAYS_TO_JUDGE[judging.value][1], question };
    location.assign(linkTo((await call(`previews/${file.key}/study`, { body })).page));
  });
  const element = el("div", { class: "stack" }, heading(file.file, tally),
    el("div", { class: "beside" },
      el("div", { class: "stage stack" }, el("div", { class: "point-preview" }, view.element),
        el("div", {}, el("button", { onclick() {
          for (const each of tunables) if (each.chosen) each.shuffle();
          draw(true);
        } }, icon("shuffle"), "Shuffle within the ranges"))),
      el("div", { class: "stack" }, el("ul", { class: "tunables card", "aria-label": "Parameters" }, tunables.map(row)), sample)),
    bar.element);
  draw(true);
  return { element };
}
