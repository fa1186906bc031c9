// The bench of one study: its batch, its best, and how far its model can be trusted.

import { api, name, parameters, request, token } from "../static/api.js";
import { byId, dark, el, fill, save } from "../static/dom.js";
import { pairs, pointable, takers } from "../static/pointing.js";
import { whatIf } from "../static/what-if.js";
import { showBatch } from "./batch.js";
import { TABLES, busily, chooser, counted, formFields, linkTo, numberInput, onFiles, plainly, problem, select, upload } from "./parts.js";

const FIGURES = ["fit", "progress", "pareto"];
let state, drawing = 0, checked;

const tell = (className, ...parts) => fill(byId("news"), el("div", { class: `news ${className}` }, parts)).scrollIntoView({ block: "nearest" });
const sliders = whatIf(byId("what-if"), { onproblem: problem, async onadded(trial) {
  await refresh();
  tell("", el("p", {}, `Added to the batch as trial ${trial.id}.`));
} });

async function refresh() {
  state = await api("bench");
  document.title = `${state.title} · dialin`;
  byId("title").textContent = state.title;
  byId("aim").textContent = [state.aim, state.tally].filter(Boolean).join(" · ");
  fill(byId("rules"), state.rules.map((rule) => el("li", {}, rule.replaceAll("`", "").replaceAll("<=", "≤").replaceAll(">=", "≥").replaceAll("==", "="))));
  byId("panels").hidden = byId("actions").hidden = false;
  showBatch(byId("batch"), state, async (news) => {
    await refresh();
    if (news) tell("", el("p", {}, news));
    else fill(byId("news"));
  });
  showBest();
  showRanges();
  byId("best").hidden = byId("fit").hidden = byId("progress").hidden = !state.answers;
  byId("pareto").hidden = !state.answers || !state.figures.includes("pareto");
  byId("what-if").hidden = state.answers < 3 || !state.free.length;
  if (!byId("what-if").hidden) api("dashboard/sliders").then(sliders.update).catch(problem);
  drawFigures();
}

function showBest() {
  const part = (point, index) => el("div", { class: "best" },
    el("header", {}, el(index ? "h3" : "h2", {}, point.title), takers(() => point.params)),
    pairs(index ? "figures small" : "figures", point.figures.map(([term, value, ends]) => [term, value, ends && `95%: ${ends}`])), pairs("settings", point.settings));
  fill(byId("best"), state.best.length ? [state.best.map(part), state.front.length > 1 && front()]
    : [el("header", {}, el("h2", {}, "Best so far")), el("p", { class: "nothing" }, "No result so far has every outcome and keeps the limits.")]);
}

function showRanges() {
  const rows = state.ranges.map(([parameter, ...ends]) => ({ parameter, ends,
    inputs: ends.map((end, index) => numberInput(`${["Lowest", "Highest"][index]} ${parameter}`, end, null, { required: true })) }));
  const status = el("p", { class: "obstacle", role: "alert" });
  byId("ranges").hidden = !rows.length;
  fill(byId("ranges"), el("header", {}, el("h2", {}, "Where to search")),
    el("p", { class: "caption" }, "Widen a range when the best lies at its end, or hold a setting with equal ends. Earlier results still count."),
    el("form", { class: "stack", onsubmit: busily(async () => {
      for (const row of rows) {
        const [low, high] = row.inputs.map((input) => input.read());
        if (low !== row.ends[0] || high !== row.ends[1]) await api("ranges", { body: { name: row.parameter, low, high } });
        row.ends = [low, high];
      }
      await refresh();
      tell("", el("p", {}, "The ranges are saved, and hold for the next batch."));
    }, (error) => fill(status, error?.message)) },
    el("div", { class: "ranges" }, rows.map(({ parameter, inputs }) => el("div", {}, el("span", {}, parameter), inputs[0], "to", inputs[1]))),
    status, el("div", {}, el("button", {}, "Save the ranges"))));
}

/** The trade-off as a table, for those who would sooner read than point. */
function front() {
  const names = (key) => [...new Set(state.front.flatMap((point) => point[key].map(([term]) => term)))];
  const cells = (point, key) => names(key).map((term) => el("td", { class: key === "figures" && "result" }, point[key].find((each) => each[0] === term)?.[1]));
  return el("div", { class: "best" }, el("h3", {}, "No other settings beat these on every outcome"),
    el("div", { class: "scrolls front", tabindex: 0, role: "group", "aria-label": "The front" }, el("table", {},
      el("thead", {}, el("tr", {}, [...names("figures"), ...names("settings")].map((term) => el("th", { scope: "col" }, term)))),
      el("tbody", {}, state.front.map((point) => el("tr", {}, cells(point, "figures"), cells(point, "settings")))))));
}

async function drawFigures() {
  const turn = ++drawing, header = byId("fit").firstElementChild;
  if (state.outcomes.length > 1 && !checked) {
    checked = header.appendChild(select("Outcome to check", state.outcomes.map((each) => [each.name, each.title]), state.objectives[0], drawFigures));
  }
  const shown = FIGURES.map(byId).filter((section) => !section.hidden);
  for (const section of shown) if (!section.children[1]) section.append(el("div", { class: "figure" }));
  for (const section of shown) {
    const kind = section.id, width = Math.min(Math.max(Math.round(section.clientWidth / 25) / 4 - 0.25, 2.5), 14);
    try {
      const reply = await api("plot", { query: { kind, width, theme: dark.matches ? "dark" : "light", outcome: kind === "fit" ? checked?.value : null } });
      const picture = await pointable(reply);
      if (turn !== drawing) return;
      const words = el("p", { class: reply.points.length ? "caption" : "nothing" }, reply.description);
      fill(section.children[1], kind === "fit" ? [words, reply.points.length > 0 && picture] : picture);
    } catch (error) {
      if (turn === drawing) problem(error);
    }
  }
}

async function bring(file, form = {}, edited = null) {
  const done = await api("bench/import", { body: { key: file.key, form, edited } });
  const again = (answer) => busily(() => bring(file, form, answer));
  if (done.problem) {
    return tell("asking", el("p", {}, el("b", {}, "Nothing was added yet. "), plainly(done.problem)),
      /--(sheet|decimal|encoding)/.test(done.problem) && formFields(file, form, again(edited)),
      el("div", { class: "buttons" },
        done.problem.includes("--edited") && el("button", { onclick: again(true) }, "It is the same table, corrected"),
        done.problem.includes("--new") && el("button", { onclick: again(false) }, "These are new trials")));
  }
  await refresh();
  const counts = [[done.completed, "result", "filled in"], [done.added, "row", "added"], [done.corrected, "row", "corrected"], [done.already_there, "row", "here already"]];
  const summary = counts.filter(([count]) => count).map(([count, noun, words]) => `${counted(count, noun)} ${words}`).join(", ");
  const areCopies = done.already_there && !(done.completed + done.added + done.corrected) && done.notes.some((note) => note.includes("--new"));
  tell("", el("p", {}, el("b", {}, `${file.file}: `), summary || "no rows", "."), el("ul", { class: "remarks" }, done.notes.slice(0, 12).map((note) => el("li", {}, plainly(note)))),
    Boolean(areCopies) && el("div", {}, el("button", { onclick: again(false) }, "No, these are new trials")));
}

const take = ([file]) => file && busily(async () => bring(await upload(file)))();

if (token) {
  byId("home").href = linkTo("./");
  byId("dashboard").href = linkTo(`studies/${encodeURIComponent(name)}/dashboard`);
  byId("report").addEventListener("click", busily(async () => save(await request("report"), `${name}.html`)));
  fill(byId("bring"), chooser("Add results from a sheet", TABLES, take));
  onFiles(take);
  dark.addEventListener("change", drawFigures);
  let width = innerWidth, soon;
  addEventListener("resize", () => {
    clearTimeout(soon);
    soon = setTimeout(() => width !== (width = innerWidth) && drawFigures(), 300);
  });
  // From the home page: a sheet that was dropped there, or a batch that could not be had.
  const { sheet, batch } = parameters;
  history.replaceState(null, "", location.pathname);
  refresh().then(async () => {
    if (sheet) await bring(JSON.parse(sheet).file, JSON.parse(sheet).form);
    if (batch) await api("bench/batch", { body: { n: Number(batch) } }).then(refresh);
  }).catch(problem);
} else problem(new Error("The bench needs the owner's link. Open the one that dialin app printed."));
