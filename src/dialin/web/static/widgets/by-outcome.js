// One answer with several outcomes: perhaps a comparison, in its own widget, and a field for each of the others.

import { el } from "../dom.js";
import { numberField } from "../numbers.js";
import { LABELS } from "../values.js";
import { choiceField, single, upTo } from "../widget-parts.js";
import { widgetFor } from "../widgets.js";
import { t } from "../words.js";

const isAlone = ({ kind }) => ["number", "yes-no", "rating"].includes(kind);
const comparisons = ({ outcomes }) => Object.entries(outcomes).filter(([, feedback]) => !isAlone(feedback));
const modules = new Map();

/** The comparisons' own modules. */
export const load = (feedback) => Promise.all(comparisons(feedback).map(async ([, each]) => modules.set(each.kind, await widgetFor(each))));

/** It reads as undefined until something is given, so that no answer is made up. */
function field(label, { kind, low, high }, value) {
  if (kind === "number") return numberField(label, value, { required: false });
  const pairs = kind === "rating" ? upTo(high - low + 1).map((step) => [low + step, low + step]) : [[false, t("No")], [true, t("Yes")]];
  const { element, read } = choiceField(label, [[undefined, "–"], ...pairs], value ?? undefined), input = element.querySelector("select");
  element.className = "field";
  return { element, input, read, clear: () => { input.selectedIndex = 0; } };
}

/** For each outcome about one option: its fields, one for each option of a gallery. */
function measurements(feedback, answer) {
  const { k } = comparisons(feedback)[0]?.[1] ?? {};
  const parts = Object.entries(feedback.outcomes).filter(([, each]) => isAlone(each)).map(([name, each]) => [name,
    k ? upTo(k).map((index) => field(`${name}, ${LABELS[index]}`, each, answer?.[name]?.[index])) : [field(name, each, answer?.[name])]]);
  const read = () => Object.fromEntries(parts.map(([name, own]) => [name, k ? own.map((each) => each.read() ?? null) : own[0].read()]));
  return { all: parts.flatMap(([name, own]) => own.map((each) => ({ ...each, name }))), read };
}

export function widget(study, feedback, submit) {
  const compared = comparisons(feedback), { all, read } = measurements(feedback);
  const status = el("p", { class: "muted outcome-status", role: "status" });
  // Each comparison is asked in turn, of the same options.
  const [first, ...later] = compared, laterFields = el("div", { class: "answers" });
  let chosen, warned, others = [];
  const form = el("form", { class: "answers", oninput: () => { warned = false; }, onsubmit(event) {
    event.preventDefault();
    const blanks = all.filter((each) => each.read() === undefined);
    const missed = blanks.find(({ name }) => study.outcomes?.[name]); // an objective, or one with a limit
    if (first && chosen === undefined) status.textContent = t("Answer for {name} first.", { name: first[0] });
    else if (!first && blanks.length === all.length) status.textContent = t("Fill in at least one.");
    else if (missed && !warned) {
      warned = true;
      status.textContent = t("Some are blank. Submit again to leave them out.");
      missed.input.focus();
    } else submit({ ...(first && { [first[0]]: chosen }), ...Object.fromEntries(others.map(([name, each]) => [name, each.read()])), ...read() }, event);
  } }, laterFields, all.map((each) => each.element), el("button", { class: "primary large" }, t("Submit")));

  function reset() {
    chosen = warned = undefined;
    status.textContent = "";
    all.forEach((each) => each.clear());
  }
  if (!first) return { ...single(study, t("What was the result?"), [status, form], reset), focus: all[0].input };

  const inner = modules.get(first[1].kind).widget(study, first[1], (answer, event, card) => {
    if (!all.length && !later.length) return submit({ [first[0]]: answer }, event, card);
    chosen = answer;
    if (card || answer === "tie") inner.cards.forEach((each) => each.classList.toggle("chosen", each === card));
    status.textContent = t("{name}: {answer}. Now the rest.", { name: first[0], answer });
    setTimeout(() => form.querySelector("input, select").focus()); // after the keys have taken the focus back
  });
  function show(state) {
    reset();
    inner.cards?.forEach((each) => each.classList.remove("chosen"));
    inner.show(state);
    others = later.map(([name, each]) => [name, named(name, each, state.trial)]);
    laterFields.replaceChildren(...others.map(([, each]) => each.element));
    laterFields.hidden = !others.length;
  }
  return { ...inner, element: [inner.element, status, form], show, hint: t("For {name}.", { name: first[0] }) };
}

/** Another comparison's fields, which count only once they are ticked. */
function named(name, feedback, { options, answer }) {
  const given = answer?.[name], { element, read } = modules.get(feedback.kind).fields({ feedback, options, answer: given }, []);
  const counts = el("input", { type: "checkbox", checked: given !== undefined });
  const group = el("fieldset", { onchange: ({ target }) => { counts.checked ||= target !== counts; } }, el("legend", {}, el("label", {}, counts, ` ${name}`)), element);
  return { element: group, read: () => (counts.checked ? read() : undefined) };
}

export function fields(trial) {
  const { all, read } = measurements(trial.feedback, trial.answer);
  const compared = comparisons(trial.feedback).map(([name, each]) => [name, named(name, each, trial)]);
  return {
    element: [...compared.map(([, each]) => each.element), ...all.map((each) => each.element)],
    read: () => ({ ...Object.fromEntries(compared.map(([name, each]) => [name, each.read()])), ...read() }),
  };
}

export function isChosen({ feedback, answer, ...trial }, index) {
  const [name, kind] = comparisons(feedback).find(([each]) => each in answer) ?? [];
  return Boolean(name && modules.get(kind.kind).isChosen?.({ ...trial, feedback: kind, answer: answer[name] }, index));
}
