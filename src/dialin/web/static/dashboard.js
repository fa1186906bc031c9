// The owner's dashboard: the counts, the best and the figures. The tables are in dashboard-tables.js.

import { api, name, request, token } from "./api.js";
import { copyButton } from "./copying.js";
import { invite } from "./dashboard-dialogs.js";
import { groupsPanel } from "./dashboard-groups.js";
import { panel, problem, refresh, start } from "./dashboard-live.js";
import { participantsTable } from "./dashboard-participants.js";
import { ago, peopleTable, trialsTable } from "./dashboard-tables.js";
import { describeInBackground } from "./describing.js";
import { byId, dark, el, fill, save } from "./dom.js";
import { pointable } from "./pointing.js";
import { whatIf } from "./what-if.js";

const KINDS = ["progress", "threshold", "pareto", "model", "importance", "slices"];

/** A labelled select. Its options are replaced only when they change, so that an open list stays open. */
function selector(label, parent) {
  const select = el("select", { "aria-label": label, onchange: () => refresh() });
  const holder = parent.appendChild(el("label", { hidden: true }, label, select));
  let offered = "";
  return {
    get value() { return select.value || null; },
    set value(value) {
      // It may come from a panel that is newer than this list.
      if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
      select.value = value;
    },
    offer(pairs, shown, preferred = pairs[0]?.[0]) {
      holder.hidden = !shown;
      if (offered === (offered = JSON.stringify(pairs))) return;
      const before = select.selectedOptions[0]?.value;
      fill(select, pairs.map(([value, words]) => el("option", { value }, words)));
      select.value = pairs.some(([value]) => value === before) ? before : preferred;
    },
  };
}

const plain = (names) => names.map((each) => [each, each]);
const inHeader = (id) => byId(id).firstElementChild.appendChild(el("div", { class: "selectors" }));
const [person, outcome] = ["Person", "Outcome"].map((label) => selector(label, byId("filters")));
const axes = Object.fromEntries(["model", "pareto", "threshold"].map((kind) => {
  const parent = inHeader(kind);
  return [kind, [selector("Across", parent), selector("Up", parent)]];
}));

function showOverview(study) {
  byId("panels").hidden = byId("actions").hidden = false;
  person.offer([["", "Everyone"], ...plain(study.people)], study.people.length > 0);
  outcome.offer(plain(study.outcomes), study.outcomes.length > 1, study.objectives[0]);
  axes.model[0].offer(plain(study.free), study.free.length > 1);
  axes.model[1].offer([["", "Nothing"], ...plain(study.free)], study.free.length > 1, study.free[1] ?? "");
  axes.threshold.forEach((axis, index) => axis.offer(plain(study.free), study.free.length > 1, study.free[index]));
  const traded = [...new Set([...study.objectives, ...study.outcomes])];
  axes.pareto.forEach((axis, index) => axis.offer(plain(traded), traded.length > 2, traded[index]));
  for (const kind of KINDS) byId(kind).hidden = !study.figures.includes(kind) || (kind !== "progress" && !study.answers);
  byId("what-if").hidden = !study.answers || !study.free.length;
  byId("people").hidden = !study.people.length && !study.onlookers;

  const count = (term, value, more) => el("div", {}, el("dt", {}, term), el("dd", {}, el("b", {}, value || "–"), more));
  fill(byId("counts"),
    count("Answers", study.answers.toLocaleString("en"), el("small", {}, study.others)),
    study.people.length || study.onlookers
      ? count("People", study.people.length.toLocaleString("en"), study.onlookers > 0 && el("small", {}, `${study.onlookers} more gave no answer`))
      : count("Parameters", `${study.free.length}`),
    count("Median answer time", study.time),
    count("Last answer", study.last && ago(study.last)));
  showBest(study);
}

let shownBest = {};
const bestParts = { header: el("header"), figures: el("dl", { class: "figures" }), verdict: el("small") };
const settings = el("dl", { class: "settings", tabindex: 0 });
const copy = copyButton("JSON", "Copy as JSON", () => JSON.stringify(shownBest.params, null, 2));
fill(byId("best"), bestParts.header, bestParts.figures, settings, el("p", { class: "empty" }), el("footer", {}, bestParts.verdict, copy));

function showBest({ best, objectives, answers }) {
  shownBest = best;
  const title = `${objectives.length > 1 ? "Best compromise" : "Best so far"}${person.value ? ` for ${person.value}` : ""}`;
  const badge = el("span", { class: best.settled ? "badge settled" : "badge" }, best.settled ? "Settled" : "Still searching");
  fill(bestParts.header, el("h2", {}, title), !best.missing && badge);
  fill(bestParts.figures, (best.figures ?? []).map(([term, value, ends]) => el("div", {},
    el("dt", {}, term), el("dd", {}, el("b", {}, value), el("small", {}, ends ? `95% interval ${ends}` : "exact")))));
  const positions = new Map(best.positions);
  fill(settings, (best.settings ?? []).map(([term, value]) => el("div", positions.has(term)
    ? { class: "ranged", style: `--at: ${positions.get(term)}` } : {}, el("dt", {}, term), el("dd", {}, value))));
  bestParts.verdict.textContent = best.verdict ?? "";
  Object.assign(byId("best").querySelector(".empty"), { textContent: `${best.missing}${answers || person.value ? "" : " Choose Answer to begin, or Invite others."}`, hidden: !best.missing });
  copy.hidden = settings.hidden = bestParts.figures.hidden = Boolean(best.missing);
}

function figure(kind) {
  const holder = el("div", { class: "figure" });
  byId(kind).firstElementChild.after(holder);
  const query = () => {
    const [x, y] = (axes[kind] ?? []).map((axis) => axis.value);
    // Drawn for about the width that it gets, so that its text is the size of the page's.
    const width = Math.min(Math.max(Math.round(byId(kind).clientWidth / 25) / 4 - 0.5, 2.5), 14);
    const chosen = ["progress", "threshold", "pareto"].includes(kind) ? null : outcome.value;
    return { kind, person: person.value, outcome: chosen, x, y: y === x ? null : y, width, theme: dark.matches ? "dark" : "light" };
  };
  panel(holder, "plot", query, async (reply) => fill(holder, await pointable(reply)));
}

function download(id, suffix) {
  const button = byId(id), words = button.textContent;
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    Object.assign(button, { ariaBusy: "true", textContent: "Preparing…" });
    await request(id).then((response) => save(response, `${name}.${suffix}`)).catch(problem);
    Object.assign(button, { ariaBusy: "false", textContent: words });
  });
}

function showPerson(who) {
  person.value = who;
  byId("filters").querySelector("select").focus();
  refresh();
}

panel(null, "dashboard/overview", () => ({ person: person.value }), showOverview);
KINDS.forEach(figure);
const sliders = whatIf(byId("what-if"), { whose: () => person.value, onadded: () => refresh(true), onproblem: problem });
panel(byId("what-if"), "dashboard/sliders", () => ({ person: person.value }), sliders.update);
participantsTable(byId("participants"));
peopleTable(byId("people"), showPerson);
groupsPanel(byId("people"));
trialsTable(byId("trials"), () => person.value);
download("export", "csv");
download("report", "html");
byId("answer").href = `./#token=${encodeURIComponent(token)}`;
byId("invite").addEventListener("click", () => api("links", { body: {} }).then(({ link }) => invite(link), problem));
dark.addEventListener("change", () => refresh());
start(({ title, aim, has_stages: hasStages }) => {
  byId("participants").hidden = !hasStages;
  if (hasStages) byId("answer").textContent = "Walk through";
  if (byId("title").textContent === title && byId("aim").textContent === aim) return;
  byId("title").textContent = title;
  byId("aim").textContent = aim;
  document.title = `${title} · Dashboard · dialin`;
});
if (token) describeInBackground();
