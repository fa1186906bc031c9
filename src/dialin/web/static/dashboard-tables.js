// The dashboard's tables of people and trials.

import { correct, forget } from "./dashboard-dialogs.js";
import { panel, refresh } from "./dashboard-live.js";
import { el, fill } from "./dom.js";
import { widgetFor } from "./widgets.js";

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function since(when) {
  const seconds = (Date.now() - new Date(when)) / 1000;
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, each]) => seconds >= each) ?? [];
  return unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
}

export const ago = (when) => el("time", { datetime: when, title: new Date(when).toLocaleString() }, since(when));

setInterval(() => {
  for (const time of document.querySelectorAll("time")) time.textContent = since(time.dateTime);
}, 20_000);

export const cell = (content, attributes = {}) => el("td", { title: content?.length > 24 && content, ...attributes }, content);
export const head = (names) => el("thead", {}, el("tr", {},
  names.map((name) => el("th", { scope: "col", title: name.length > 24 && name }, name)),
  el("th", { scope: "col", class: "act" }, el("span", { class: "visually-hidden" }, "Change"))));
export const action = (words, label, onclick) => el("button", { class: "quiet", "aria-label": label, onclick }, words);

/** A table that comes a page at a time. The focus stays on its button when the rows are replaced. */
export function paged(section, path, filter, table, more = () => ({})) {
  const what = section.id;
  let page = 0, filtered;
  const turn = (label, words, step) => el("button", { "aria-label": `${label} ${what}`, onclick() {
    if (this.ariaDisabled === "true") return;
    page = Math.max(page + step, 0);
    refresh();
  } }, words);
  const [range, back, forth] = [el("span"), turn("Previous", "‹", -1), turn("Next", "›", 1)];
  const pager = section.firstElementChild.appendChild(el("div", { class: "pager", hidden: true }, range, back, forth));
  const holder = section.appendChild(el("div", { class: "rows", tabindex: 0, role: "group", "aria-label": `Table of ${what}` }));

  const query = () => {
    if (filtered !== (filtered = filter())) page = 0;
    return { page, person: filtered, ...more() };
  };
  panel(holder, path, query, async (reply) => {
    const parts = await table(reply);
    const last = reply.first + reply.rows.length;
    if (last === reply.total) page = Math.min(page, reply.page);
    pager.hidden = reply.rows.length === reply.total;
    range.textContent = `${reply.first + 1}–${last} of ${reply.total.toLocaleString("en")}`;
    back.ariaDisabled = !reply.first;
    forth.ariaDisabled = last === reply.total;
    const focused = holder.contains(document.activeElement) && document.activeElement.ariaLabel;
    fill(holder, reply.total ? el("table", {}, parts) : el("p", { class: "empty" }, `No ${what} yet.`));
    if (focused) ([...holder.querySelectorAll("button")].find((each) => each.ariaLabel === focused) ?? holder).focus({ preventScroll: true });
  });
}

export function peopleTable(section, showPerson) {
  paged(section, "dashboard/people", () => null, ({ rows, parameters }) => [
    head(["Person", "Answers", "Median time", "Above chance", "Last answer", ...parameters.map((name) => `Best ${name}`)]),
    rows.map(({ person, answers, time, skill, last, best }) => {
      const settings = new Map(best.settings);
      return el("tbody", {}, el("tr", {},
        el("th", { scope: "row" }, action(el("span", {}, person), `Show ${person}`, () => showPerson(person))),
        cell(`${answers}`), cell(time || "–"), cell(skill), cell(last && ago(last)), parameters.map((name) => cell(settings.get(name))),
        cell(action("Forget", `Forget ${person}`, () => forget(person, answers)), { class: "act" })));
    }),
  ]);
}

export function trialsTable(section, person) {
  paged(section, "dashboard/trials", person, async ({ rows, parameters, outcomes, results }) => {
    const kinds = await Promise.all(rows.map(({ trial }) => widgetFor(trial.feedback)));
    const named = rows.some(({ trial }) => trial.person !== null);
    const timed = rows.some(({ time }) => time);
    const labelled = rows.some(({ options }) => options.length > 1);
    const names = ["Trial", named && "Person", ...results, labelled && "Option", ...parameters, timed && "Time", "When"];
    return [head(names.filter(Boolean)), rows.map(({ trial, options, answer, earlier, time }, row) => {
      const whole = { rowspan: options.length > 1 && options.length };
      const state = trial.state !== "answered" && el("span", { class: `state ${trial.state}`, title: trial.reason }, trial.state);
      const was = (old, now) => old && old !== now && el("s", {}, el("span", { class: "visually-hidden" }, "was "), old);
      const before = [
        el("th", { scope: "rowgroup", ...whole }, `${trial.id}`), named && cell(trial.person, whole),
        answer.map((words, index) => cell([!index && state, words, was(earlier[index], words)], whole))];
      const after = [
        timed && cell(time, whole), cell(ago(trial.answered_at ?? trial.asked_at), { class: "muted", ...whole }),
        cell(trial.state !== "pending" && action("Correct", `Correct trial ${trial.id}`, () => correct(trial, kinds[row], outcomes)), { class: "act", ...whole })];
      return el("tbody", { class: options.length > 1 && "options" }, options.map(([label, values], index) =>
        el("tr", { class: trial.answer !== null && kinds[row].isChosen?.(trial, index) && "chosen" },
          !index && before, labelled && cell(label), values.map((value) => cell(value)), !index && after)));
    })];
  });
}
