// The batch: each row with what to expect of it, and fields for its results.

import { api, request } from "../static/api.js";
import { el, fill, save } from "../static/dom.js";
import { busily, counted, icon, labelled, numberInput, select } from "./parts.js";

const PURPOSES = {
  improve: ["Improve", "Expected to come near the best so far, or beat it"],
  explore: ["Explore", "There to learn what the results do not show yet"],
  "first design": ["First design", "Spread out, to give the model a start"],
};

// What is typed and not yet saved, by trial and outcome. It outlasts a redrawing.
const typed = new Map();
let size = 4, same = "";
addEventListener("beforeunload", (event) => [...typed.values()].some(Boolean) && event.preventDefault());

/** An interval, on a scale that all the rows share. */
function expectation(predicted, all) {
  if (!predicted) return el("span", { class: "muted" }, "–");
  const [first, last] = [Math.min(...all.map((each) => each.low)), Math.max(...all.map((each) => each.high))];
  const at = (value) => `${last > first ? (100 * (value - first)) / (last - first) : 50}%`;
  return el("div", { class: "expectation" }, el("b", {}, predicted.words[0]), el("small", {}, predicted.words[1]),
    el("div", { class: "scale", "aria-hidden": "true" },
      el("i", { class: "interval", style: `left: ${at(predicted.low)}; right: calc(100% - ${at(predicted.high)})` }),
      el("i", { class: "value", style: `left: ${at(predicted.value)}` })));
}

/** `onchanged` is called, with any news, once the study has changed. */
export function showBatch(section, state, onchanged) {
  const { rows, outcomes } = state;
  const predicted = outcomes.filter(({ name }) => rows.some((row) => row.predicted[name]));
  for (const key of typed.keys()) if (!rows.some((row) => key.startsWith(`${row.id} `))) typed.delete(key);

  function kept(key, field) {
    field.value = typed.get(key) ?? "";
    field.addEventListener("input", () => { typed.set(key, field.value); countResults(); });
    return field;
  }

  const lines = rows.map((row) => {
    const inputs = outcomes.map(({ name, title }) => kept(`${row.id} =${name}`, state.feedback === "yes-no"
      ? select(`${title} of trial ${row.id}`, [["", ""], ["yes", "Yes"], ["no", "No"]], "") : numberInput(`${title} of trial ${row.id}`)));
    const ending = kept(`${row.id} state`, select(`State of trial ${row.id}`, [["", "To run"], ["failed", "Failed"], ["skipped", "Dropped"]], ""));
    const [purpose, meaning] = row.asked ? PURPOSES[row.purpose] : ["Your own", "From your sheet, or added by you"];
    const cell = (label, className, ...content) => el("td", { "data-label": label, class: className }, content);
    const element = el("tr", {}, el("th", { scope: "row" }, el("span", { class: "phone-only" }, "Trial "), String(row.id)),
      state.columns.map((name) => cell(name, "setting", el("span", { title: row.cells[name] }, row.cells[name] ?? "", state.units[name] && ` ${state.units[name]}`))),
      predicted.map(({ name, title }) => cell(`Expected ${title}`, "expects", expectation(row.predicted[name], rows.map((each) => each.predicted[name]).filter(Boolean)))),
      el("td", { class: "purpose" }, el("span", { class: `badge ${row.asked ? row.purpose.split(" ")[0] : "first"}`, title: meaning }, purpose), row.repeats && el("small", {}, " a repeat")),
      inputs.map((input, index) => cell(`Measured ${outcomes[index].title}`, "entry", input)), cell("State", "entry", ending));
    function read() {
      for (const input of inputs) input.disabled = Boolean(ending.value);
      if (ending.value) return { trial: row.id, state: ending.value };
      const given = outcomes.map(({ name }, index) => [name, inputs[index].read ? inputs[index].read() : { yes: true, no: false }[inputs[index].value]]).filter(([, value]) => value !== undefined);
      return given.length > 0 && { trial: row.id, answer: state.named && state.feedback === "number" ? Object.fromEntries(given) : given[0][1] };
    }
    return { element, read };
  });

  const results = () => lines.map((line) => line.read()).filter(Boolean);
  const saver = el("button", { class: "primary" });
  function countResults() {
    const { length } = results();
    Object.assign(saver, { disabled: !length, textContent: length ? `Save ${counted(length, "result")}` : "Save results" });
  }
  countResults();

  const count = el("input", { type: "number", class: "number", value: size, min: 1, max: 500, required: true, onchange() { size = count.valueAsNumber; } });
  const asking = el("form", { class: "fields", onsubmit: busily(async () => {
    await api("bench/batch", { body: { n: count.valueAsNumber, same: same ? [same] : [] } });
    await onchanged();
    section.querySelector("h2").focus();
  }) }, labelled("Rows", count),
  state.free.length > 1 && labelled("All with the same", select("All with the same", [["", "Nothing"], ...state.free.map((name) => [name, name])], same, (value) => { same = value; })),
  el("button", { class: rows.length ? "" : "primary" }, rows.length ? "Add to the batch" : state.answers ? "Get the next batch" : "Get a first design"));

  const download = el("button", { onclick: busily(async () => {
    const response = await request("bench/sheet");
    await save(response, decodeURIComponent(response.headers.get("content-disposition").split("''")[1]));
  }) }, icon("download"), `Download ${state.suffix}`);
  const header = el("header", {}, el("h2", { tabindex: -1 }, state.answers || !rows.length ? "Next batch" : "First design"), rows.length > 0 && download);
  if (!rows.length) return fill(section, header, el("div", { class: "idle" }, el("p", { class: "muted" }, "Nothing is waiting to be run."), asking));

  const column = (words, more, className) => el("th", { scope: "col", class: className }, words, more && el("small", {}, more));
  const table = el("table", {}, el("thead", {}, el("tr", {}, column("Trial"), state.columns.map((name) => column(name)),
    predicted.map(({ title }) => column(title, "expected · 95%", "expects")), column("Why"),
    outcomes.map(({ title }) => column(title, "measured")), column("State"))), el("tbody", {}, lines.map((line) => line.element)));
  saver.setAttribute("form", "results");
  const form = el("form", { id: "results", class: "scrolls", onsubmit: busily(async () => {
    const given = results();
    if (!given.length) return;
    await api("bench/results", { body: { rows: given } });
    await onchanged(`Saved ${counted(given.length, "result")}.`);
    section.querySelector("h2").focus();
  }) }, table);
  return fill(section, header,
    el("p", { class: "muted caption" }, "Run these. Then type the results here, or fill in the downloaded sheet and drop it on this page."),
    form, el("footer", {}, asking, saver));
}
