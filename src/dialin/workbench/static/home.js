// The workbench's home: three ways to begin, the folder's studies, and the demos.

import { token } from "../static/api.js";
import { byId, el, fill } from "../static/dom.js";
import { fromForm } from "./from-form.js";
import { fromPreview } from "./from-preview.js";
import { fromTable } from "./from-table.js";
import { TABLES, busily, call, chooser, heading, icon, linkTo, onFiles, pasted, problem, upload } from "./parts.js";

let screens = new Map();

/** Back returns home, and Forward to the screen as it was left. */
function show(screen, isNew = true) {
  if (isNew) {
    screens = new Map([[String(Date.now()), screen]]);
    history[history.state ? "replaceState" : "pushState"]([...screens.keys()][0], "");
  }
  problem(null);
  fill(byId("screen"), screen.element).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function take(files) {
  const [sheet, page] = [/\.css$/i, /\.html?$/i].map((kind) => files.find(({ name }) => kind.test(name)));
  if (!files.length) return;
  problem(null);
  document.body.ariaBusy = "true";
  try {
    if (files.length > (sheet && page ? 2 : 1)) throw new Error("Drop one file, or a style sheet with the page to show it on.");
    const file = await upload(sheet ?? files[0]);
    show(file.kind === "table" ? await fromTable(file) : await fromPreview(file, sheet && await page?.text()));
  } catch (error) {
    problem(error);
  }
  document.body.ariaBusy = null;
}

function pasting() {
  const cells = el("textarea", { rows: 12, required: true, "aria-label": "Cells", wrap: "off", placeholder: "heat\tminutes\ttaste\n180\t20\t4\n200\t25\t7" });
  const element = el("div", { class: "stack" },
    heading("Paste cells", el("p", { class: "muted" }, "Copy them in your spreadsheet, with the row of column names. Names alone will do, for a first design.")),
    el("form", { class: "card panel", onsubmit: busily(() => take([pasted(cells.value)])) }, cells, el("div", {}, el("button", { class: "primary" }, "Read these cells"))));
  show({ element });
  cells.focus();
}

const way = (kind, title, about, ...buttons) => el("section", { class: "way card" },
  el("span", { class: "emblem" }, icon(kind)), el("h2", {}, title), el("p", { class: "muted" }, about), el("div", { class: "buttons" }, buttons));

const open = (path, body) => busily(async () => location.assign(linkTo((await call(path, { body })).page)));

function ago(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([each]) => Date.now() / 1000 - seconds >= each) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-Math.floor((Date.now() / 1000 - seconds) / size), unit) : "just now";
}

function entry(study) {
  const title = study.problem ? el("b", {}, study.file)
    : study.page ? el("a", { href: linkTo(study.page) }, study.title) : el("button", { onclick: open("open", { file: study.file }) }, study.title);
  return el("li", { class: study.problem ? "broken" : "" },
    el("span", { class: "emblem" }, icon(study.problem ? "warning" : study.kind)),
    el("div", { class: "about" }, title, el("p", { class: "muted" }, study.problem ?? study.aim)),
    el("p", { class: "muted tally" }, study.tally, study.tally && el("br"), el("small", {}, ago(study.changed))),
    study.dashboard && el("a", { class: "button quiet", href: linkTo(study.dashboard), "aria-label": `Dashboard of ${study.title}` }, "Dashboard"));
}

const demo = ({ name, title, question }) => el("li", {}, el("button", { class: "demo", onclick: open(`demos/${name}`, {}) },
  el("span", { class: `art ${name}` }), el("b", {}, question ? title : "A/B test"), el("small", {}, question ?? title)));

async function home() {
  const { folder, studies, demos, name } = await call("../workbench");
  byId("folder").textContent = byId("folder").title = folder;
  const element = el("div", { class: "stack roomy" },
    el("div", { class: "hero" }, el("h1", { tabindex: -1 }, "What shall we dial in?"),
      el("p", { class: "muted" }, "Drop a spreadsheet, a style sheet or a shader anywhere on this page.")),
    el("div", { class: "ways" },
      way("table", "From a table", "Your results so far, as a CSV file or a workbook. Get the next batch to run.",
        chooser("Choose a table", TABLES, take, "primary"), el("button", { onclick: pasting }, "Paste cells")),
      way("eye", "From a preview", "CSS with custom properties, a module or a shader. Tune it by eye.",
        chooser("Choose a preview", ".css,.html,.htm,.js,.mjs,.frag,.glsl", take)),
      way("form", "From scratch", "Name what you can change, and what you will measure or judge.",
        el("button", { onclick: () => show(fromForm(name)) }, "Fill in a short form"))),
    el("section", { class: "stack" }, el("h2", {}, "Your studies"), studies.length
      ? el("ul", { class: "entries card" }, studies.map(entry))
      : el("p", { class: "nothing" }, "None in this folder yet. Each one that you make is an ordinary study file, saved here.")),
    el("section", { class: "stack" }, el("h2", {}, "Demos"), el("ul", { class: "demos" }, demos.map(demo))));
  show({ element }, false);
}

function refuse() {
  fill(byId("screen"), el("div", { class: "sheet card" }, el("h1", {}, "This is dialin's workbench"),
    el("p", { class: "muted" }, "Open the link that it printed in your terminal. If you were invited to a study, open the link that you were given.")));
}

const route = () => (screens.has(history.state) ? show(screens.get(history.state), false) : home().catch((error) => (error.status === 401 ? refuse() : problem(error))));
if (token) {
  history.replaceState(null, "");
  addEventListener("popstate", route);
  addEventListener("pageshow", ({ persisted }) => persisted && route());
  onFiles(take);
  route();
} else refuse();
