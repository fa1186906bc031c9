// A study from a short form.

import { el } from "../static/dom.js";
import { WAYS_TO_JUDGE } from "./from-preview.js";
import { firstBatch } from "./from-table.js";
import { goalFields, goalKeys } from "./goals.js";
import { call, finish, heading, icon, labelled, numberInput, select } from "./parts.js";

/** A list that grows and shrinks. `make` gives a row's `fields`, `name` input and `read`. */
function growing(noun, make, count) {
  const list = el("ul", { class: "growing" }), rows = new Set();
  let made = 0;
  function add() {
    const title = `${noun} ${++made}`, row = make(title, made);
    const element = list.appendChild(el("li", {}, el("div", { class: "fields" }, labelled("Name", row.name, "wide"), row.fields),
      el("button", { class: "quiet", "aria-label": `Remove ${title}`, onclick() { rows.delete(row); element.remove(); adder.focus(); } }, icon("close"))));
    rows.add(row);
    return row;
  }
  for (let index = 0; index < count; index++) add();
  const adder = el("button", { onclick: () => add().name.focus() }, icon("plus"), `Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`);
  function read() {
    const pairs = [...rows].filter((row) => row.name.value.trim()).map((row) => [row.name.value.trim(), row.read(row.name.value.trim())]);
    if (!pairs.length) throw new Error(`Name at least one ${noun}.`);
    if (new Set(pairs.map(([name]) => name)).size < pairs.length) throw new Error(`Give each ${noun} a name of its own.`);
    return pairs;
  }
  return { element: [list, el("div", {}, adder)], read };
}

function setting(title, number) {
  const inputs = ["Lowest", "Highest", "Step"].map((words) => numberInput(`${words} of ${title}`, null, null, { placeholder: words === "Step" && "any" }));
  const unit = el("input", { class: "number", "aria-label": `Unit of ${title}` });
  const values = el("input", { "aria-label": `Values of ${title}`, placeholder: "rye, wheat, spelt" });
  const ranged = [...["From", "To", "Step"].map((words, index) => labelled(words, inputs[index])), labelled("Unit", unit)];
  const listed = Object.assign(labelled("Values", values, "wide"), { hidden: true });
  const kind = select(`Kind of ${title}`, [["numbers", "Numbers"], ["names", "A list"]], "numbers", (value) => {
    listed.hidden = value === "numbers";
    for (const each of ranged) each.hidden = !listed.hidden;
  });
  return {
    name: el("input", { "aria-label": `Name of ${title}`, placeholder: ["heat", "minutes"][number - 1] }),
    fields: [labelled("Kind", kind), ranged, listed],
    read(name) {
      if (kind.value === "names") return { values: values.value.split(",").map((value) => value.trim()).filter(Boolean) };
      const [low, high, step] = inputs.map((input) => input.read());
      if (!(low < high) || Number.isNaN(step)) throw new Error(`Give ${name} a range: a number, and a higher one.`);
      const isWhole = step === 1 && [low, high].every(Number.isInteger);
      // Left to itself, a search would ask for sixteen digits.
      const fine = Number((10 ** Math.floor(Math.log10((high - low) / 50))).toPrecision(1));
      return { low, high, ...(isWhole ? { integer: true } : { step: step ?? fine }), unit: unit.value.trim() || undefined };
    },
  };
}

function outcome(title, number) {
  const aims = { aim: "maximize" };
  return { name: el("input", { "aria-label": `Name of ${title}`, placeholder: ["taste"][number - 1] }), fields: [...goalFields(title, aims).children], read: () => aims };
}

export function fromForm(suggestedName) {
  const settings = growing("setting", setting, 2), outcomes = growing("outcome", outcome, 1);
  const measured = el("div", { class: "stack" }, outcomes.element);
  const question = el("input", { value: "Which do you like best?" }), judged = Object.assign(labelled("The question to ask", question, "wide"), { hidden: true });
  const ways = [["measure", "By measuring it"], ...Object.entries(WAYS_TO_JUDGE).filter(([key]) => key !== "slider").map(([key, [words]]) => [key, words])];
  const how = select("How a try is judged", ways, "measure", (value) => {
    measured.hidden = sized.hidden = !(judged.hidden = value === "measure");
    if (/^(Which do you like best|How much do you like this)\?$/.test(question.value)) question.value = value === "rating" ? "How much do you like this?" : "Which do you like best?";
  });
  const rules = el("textarea", { rows: 1, placeholder: "flour + water == 100" });
  const name = el("input", { value: suggestedName, required: true, maxlength: 80 });
  const size = el("input", { type: "number", class: "number", value: 6, min: 1, max: 500, required: true }), sized = labelled("First batch", size);
  const bar = finish([labelled("Study name", name), sized], "Begin", async () => {
    const space = Object.fromEntries(settings.read());
    const { missing, ...keys } = how.value === "measure" ? goalKeys(outcomes.read()) : { feedback: WAYS_TO_JUDGE[how.value][1], question: question.value };
    if (missing) throw new Error(missing);
    const constraints = [...keys.constraints ?? [], ...rules.value.split("\n").map((rule) => rule.trim()).filter(Boolean)];
    const { page } = await call("studies", { body: { name: name.value.trim(), space, ...keys, constraints } });
    await firstBatch(page, size.valueAsNumber);
  });
  return { element: el("div", { class: "stack" },
    heading("A new study", el("p", { class: "muted" }, "It is saved as a study file, which you can edit later.")),
    el("section", { class: "card panel" }, el("h2", {}, "What can you change?"), settings.element, labelled("Any rules, one to a line", rules)),
    el("section", { class: "card panel" }, el("h2", {}, "How is a try judged?"), el("div", { class: "fields" }, labelled("Judged", how), judged), measured),
    bar.element) };
}
