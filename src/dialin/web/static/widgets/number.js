import { el } from "../dom.js";
import { numberField } from "../numbers.js";
import { single } from "../widget-parts.js";
import { t } from "../words.js";

const byName = (names, inputs) => Object.fromEntries(names.map((name, index) => [name, inputs[index].read()]));

export function widget(study, _, submit) {
  const outcomes = study.outcomes ?? { [t("Result")]: true };
  const inputs = Object.entries(outcomes).map(([name, required]) => numberField(required ? name : t("{name} (optional)", { name }), null, { required }));
  const form = el("form", { class: "answers", onsubmit(event) {
    event.preventDefault();
    submit(study.outcomes ? byName(Object.keys(outcomes), inputs) : inputs[0].read(), event);
  } }, inputs.map((each) => each.element), el("button", { class: "primary large" }, t("Submit")));
  return { ...single(study, t("What was the result?"), form, () => inputs.forEach((each) => each.clear())), focus: inputs[0].input };
}

export function fields({ answer }, outcomes) {
  if (!outcomes.length) return numberField("Result", answer);
  const given = new Map(Object.entries(answer ?? {}));
  const inputs = outcomes.map((name) => numberField(name, given.get(name), { required: false }));
  return { element: inputs.map((each) => each.element), read: () => byName(outcomes, inputs) };
}
