// Above the dashboard's table of people: whether they fall into camps.

import { panel } from "./dashboard-live.js";
import { el, fill } from "./dom.js";

export function groupsPanel(section) {
  const holder = el("div", { class: "groups" }), note = el("p", { class: "caption" });
  section.firstElementChild.after(holder);
  section.append(note);
  panel(holder, "dashboard/groups", () => ({}), ({ words, header, rows, about_skill: aboutSkill }) => {
    fill(note, aboutSkill);
    fill(holder, words && el("p", { class: rows.length ? null : "muted" }, words),
      rows.length > 0 && el("div", { class: "rows", tabindex: 0, role: "group", "aria-label": "Table of groups" }, el("table", {},
        el("thead", {}, el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)))),
        el("tbody", {}, rows.map(([size, ...cells]) => el("tr", {}, el("th", { scope: "row" }, size), cells.map((text) => el("td", { title: text }, text))))))));
  });
}
