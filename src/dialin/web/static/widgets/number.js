import { el } from "../dom.js";
import { numberField } from "../numbers.js";
import { single } from "../widget-parts.js";
import { t } from "../words.js";
import * as byOutcome from "./by-outcome.js";

const asNumbers = (names) => ({ outcomes: Object.fromEntries(names.map((name) => [name, { kind: "number" }])) });

export function widget(study, _, submit) {
  if (study.outcomes) return byOutcome.widget(study, asNumbers(Object.keys(study.outcomes)), submit);
  const field = numberField(t("Result"));
  const form = el("form", { class: "answers", onsubmit(event) {
    event.preventDefault();
    submit(field.read(), event);
  } }, field.element, el("button", { class: "primary large" }, t("Submit")));
  return { ...single(study, t("What was the result?"), form, field.clear), focus: field.input };
}

export const fields = ({ answer }, outcomes) => (outcomes.length ? byOutcome.fields({ answer, feedback: asNumbers(outcomes) }) : numberField("Result", answer));
