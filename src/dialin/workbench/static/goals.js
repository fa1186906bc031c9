// An outcome's aim and limits, as fields and as a study's keys.

import { el } from "../static/dom.js";
import { labelled, numberInput, select } from "./parts.js";

const AIMS = [["maximize", "Maximize"], ["minimize", "Minimize"], ["target", "Hit a target"], ["track", "Only track"]];

/** Fields that change `outcome`: its `aim`, `target`, `least` and `most`. */
export function goalFields(name, outcome, onchange = () => {}) {
  const field = (key, words) => labelled(words, numberInput(`${words} for ${name}`, outcome[key], (value) => {
    outcome[key] = value;
    onchange();
  }, key === "target" ? {} : { placeholder: "no limit" }));
  const target = field("target", "Target");
  target.hidden = outcome.aim !== "target";
  return el("div", { class: "fields" },
    labelled("Goal", select(`Goal for ${name}`, AIMS, outcome.aim, (aim) => {
      outcome.aim = aim;
      target.hidden = aim !== "target";
      onchange();
    })), target, field("least", "At least"), field("most", "At most"));
}

/** From pairs of a name and such an outcome. `missing` says what has still to be filled in. */
export function goalKeys(outcomes) {
  const goal = Object.fromEntries(outcomes.map(([name, { aim, target }]) => [name, aim === "target" ? { target: target ?? 0 } : aim]));
  const constraints = outcomes.flatMap(([name, { least, most }]) =>
    [[">=", least], ["<=", most]].filter(([, end]) => end !== undefined).map(([sign, end]) => `\`${name}\` ${sign} ${end}`));
  const [without] = outcomes.find(([, { aim, target }]) => aim === "target" && target === undefined) ?? [];
  return { goal, constraints, missing: without && `Give the target for ${without}.` };
}
