// What the widgets are made of.

import { el } from "./dom.js";
import { LABELS } from "./values.js";
import { t } from "./words.js";

export const upTo = (count) => [...Array(count).keys()];
export const keycap = (key) => el("kbd", { "aria-hidden": "true" }, key);
export const letter = (index) => el("span", { class: "letter" }, LABELS[index]);
export const row = (...children) => el("div", { class: "answers" }, children);
export const done = (onclick, text = t("Submit")) => el("button", { class: "primary large", "aria-keyshortcuts": "Enter", onclick }, text);
export const optionName = (index) => t("Option {letter}", { letter: LABELS[index] });

/** k cards. `footer(index, keys)` goes under each, and `pick(index, event)` is a click on its preview. */
export function gallery(study, k, footer, pick) {
  const views = upTo(k).map((index) => study.view(optionName(index), (event) => !cards[index].closest(":disabled") && pick(index, event)));
  const cards = views.map((view, index) => el("div", { class: "option card", role: "group", "aria-label": optionName(index) },
    view.element, footer(index, { "aria-keyshortcuts": `${LABELS[index]} ${index < 9 ? index + 1 : ""}`.trim(), onclick: (event) => pick(index, event) })));
  const columns = k === 4 ? 2 : k <= 3 ? k : k <= 6 || k === 9 ? 3 : 4;
  const element = el("div", { class: "stage gallery", style: `--columns: ${columns}; --rows: ${Math.ceil(k / columns)}` }, cards);
  return { element, views, cards, show: ({ trial }) => views.forEach((view, index) => view.show(trial.options[index])) };
}

/** One large preview above the controls. `reset(state)` makes those ready for a new question. */
export function single(study, question, controls, reset = () => {}) {
  const view = study.view(t("The option"));
  const stage = el("div", { class: "stage single" }, el("div", { class: "option card" }, view.element));
  const show = (state) => { reset(state); view.show(state.middle ?? state.trial.params); };
  return { element: [stage, controls], views: [view], show, question };
}

/** A field with a list of `[value, words]`. */
export function choiceField(label, pairs, value) {
  const select = el("select", { "aria-label": label }, pairs.map(([each, words]) => el("option", { selected: each === value }, words)));
  return { element: el("label", {}, label, select), read: () => pairs[select.selectedIndex][0] };
}

export const optionPairs = (options) => options.map((_, index) => [LABELS[index], optionName(index)]);

/** Several fields as one, which reads as a list. */
export const listField = (fields) => ({ element: fields.map((each) => each.element), read: () => fields.map((each) => each.read()) });
