// The dashboard's panel for a study with stages: who is where, who dropped out, and the tidy tables.

import { api, name, request } from "./api.js";
import { exclude, forget } from "./dashboard-dialogs.js";
import { problem, refresh } from "./dashboard-live.js";
import { action, ago, cell, head, paged } from "./dashboard-tables.js";
import { el, fill, save } from "./dom.js";

const capital = (word) => word[0].toUpperCase() + word.slice(1);

function download(table) {
  const button = el("button", { async onclick() {
    button.disabled = true;
    await request("export", { query: { table } }).then((response) => save(response, `${name}-${table}.csv`)).catch(problem);
    button.disabled = false;
  } }, `${capital(table)} CSV`);
  return button;
}

export function participantsTable(section) {
  const counts = section.appendChild(el("div", { class: "rows", tabindex: 0, role: "group", "aria-label": "Counts by condition" }));
  const include = (person) => api("include", { body: { person } }).then(() => refresh(true), problem);
  // People drop out by doing nothing, so it is asked for afresh each minute.
  const minute = () => ({ minute: Math.floor(Date.now() / 60_000) });
  paged(section, "dashboard/participants", () => null, ({ rows, groups, statuses }) => {
    fill(counts, el("table", {}, el("thead", {}, el("tr", {}, ["Condition", ...statuses].map((each) => el("th", { scope: "col" }, capital(each))))),
      el("tbody", {}, groups.map(([group, ...numbers]) => el("tr", {}, el("th", { scope: "row" }, group), numbers.map((each) => cell(`${each}`)))))));
    return [head(["Person", "Condition", "Status", "Stage", "Checks passed", "Last seen"]),
      rows.map(({ person, conditions, status, reason, stage, checks, last }) => el("tbody", {}, el("tr", {},
        el("th", { scope: "row" }, person), cell(conditions || "–"), cell(reason ? `${status}: ${reason}` : status), cell(stage), cell(checks || "–"), cell(ago(last)),
        cell([status === "excluded" ? action("Include", `Include ${person}`, () => include(person)) : action("Exclude", `Exclude ${person}`, () => exclude(person)),
          action("Forget", `Forget participant ${person}`, () => forget(person))], { class: "act" }))))];
  }, minute);
  section.append(el("div", { class: "selectors" }, ["trials", "people", "codebook"].map(download)));
}
