// A dropped table: how each column was read, with a way to change it.

import { root, token } from "../static/api.js";
import { Connection } from "../static/connection.js";
import { el, fill } from "../static/dom.js";
import { goalFields, goalKeys } from "./goals.js";
import { call, counted, finish, formFields, heading, labelled, linkTo, numberInput, plainly, select, toggle } from "./parts.js";

const ROLES = [["setting", "Setting"], ["outcome", "Outcome"], ["ignored", "Ignored"]];
const OF_ITS_OWN = { follows: "Follows", detail: "Detail" };

export async function fromTable(file) {
  // By column, only what its owner has changed. The server infers the rest afresh each time.
  let edits = new Map(), hasGoal = false, reading, latest = 0, pending;
  const form = {}, options = { mixtures: true, choose: null, rules: "" }, rows = new Map();
  const editOf = (name) => edits.get(name) ?? edits.set(name, {}).get(name);

  function request() {
    const those = (test) => [...edits].filter(([, edit]) => test(edit));
    const names = (test) => those(test).map(([name]) => name), isSetting = (edit) => !edit.role || edit.role === "setting";
    const by = (key, test = () => true) => Object.fromEntries(those((edit) => isSetting(edit) && edit[key] && test(edit)).map(([name, edit]) => [name, edit[key]]));
    const { goal, constraints, missing } = goalKeys(those((edit) => edit.role === "outcome"));
    const isNumbers = (edit) => edit.kind !== "names";
    const choices = {
      goal: hasGoal ? goal : null,
      ignore: names((edit) => edit.role === "ignored"),
      settings: names((edit) => edit.role === "setting"),
      categories: names((edit) => isSetting(edit) && edit.kind === "names"),
      ranges: by("range", isNumbers), steps: by("step", isNumbers), values: by("more", (edit) => edit.kind !== "numbers"),
      constraints: [...constraints, ...options.rules.split("\n").map((rule) => rule.trim()).filter(Boolean)],
      mixtures: options.mixtures, choose: options.choose,
    };
    return { body: { form, choices }, missing };
  }

  async function read() {
    const turn = ++latest, { body, missing } = request();
    element.ariaBusy = "true";
    const reply = await call(`tables/${file.key}/reading`, { body }).catch((error) => ({ problem: error.message }));
    if (turn !== latest) return;
    element.ariaBusy = null;
    if (reply.columns && !hasGoal) {
      for (const [name, aim] of Object.entries(reply.goal)) Object.assign(editOf(name), { role: "outcome", aim });
      hasGoal = true;
    }
    reading = { ...(hasGoal ? reading : {}), ...reply, problem: missing ?? reply.problem };
    draw();
  }
  const changed = () => { pending = read(); };

  function numbersFields(column, edit) {
    const inputs = ["low", "high"].map((end, index) => numberInput(`${["Lowest", "Highest"][index]} ${column.name}`, column[end], () => {
      const ends = inputs.map((input) => input.read());
      if (column.low === undefined && ends.includes(undefined)) return; // the other end is still to come
      edit.range = ends.every(Number.isFinite) ? ends : undefined;
      changed();
    }));
    const step = numberInput(`Step of ${column.name}`, column.step, (value) => { edit.step = value; changed(); });
    return {
      fields: [labelled("From", inputs[0]), labelled("To", inputs[1]), labelled("Step", step)],
      update(now) {
        column = now;
        [...inputs, step].forEach((input, index) => {
          const value = now[["low", "high", "step"][index]];
          if (input !== document.activeElement && value !== undefined && !now.problem) input.value = value;
        });
      },
    };
  }

  function namesFields(column, edit) {
    const chips = el("ul", { class: "chips", "aria-label": `Values of ${column.name}` });
    const more = el("input", { "aria-label": `More values of ${column.name}`, placeholder: "a, b", value: edit.more?.join(", "), onchange() {
      const values = more.value.split(",").map((value) => value.trim()).filter(Boolean);
      edit.more = values.length ? values : undefined;
      changed();
    } });
    return {
      fields: [chips, labelled(reading.rows ? "Also try" : "Values", more, "more")],
      update({ values = [], count = 0 }) {
        fill(chips, values.slice(0, 6).map((value) => el("li", { title: value }, value)), count > 6 && el("li", {}, `${count - 6} more`));
      },
    };
  }

  function details(column, edit) {
    if (column.role === "outcome") return { element: goalFields(column.name, edit, changed) };
    if (column.role !== "setting") return { element: el("p", { class: "muted why" }, column.why) };
    const { fields, update } = (column.kind === "numbers" ? numbersFields : namesFields)(column, edit);
    const kind = column.numeric && labelled("Read as", select(`Read ${column.name} as`, [["numbers", "Numbers"], ["names", "Names"]], column.kind, (value) => {
      edit.kind = value;
      changed();
    }));
    return { element: el("div", { class: "fields" }, kind, fields), update };
  }

  /** A column's row keeps its elements while its part is the same, so that typing in it is not disturbed. */
  function row(column) {
    const edit = editOf(column.name), shape = JSON.stringify([column.role, column.kind, column.why]);
    if (!rows.has(column.name)) {
      const role = select(`Use of ${column.name}`, [...ROLES, ...Object.entries(OF_ITS_OWN).filter(([key]) => key === column.role)], column.role, (value) => {
        Object.assign(edit, { role: value in OF_ITS_OWN ? undefined : value, aim: edit.aim ?? "maximize" });
        changed();
      });
      const bars = el("span", { class: "bars", "aria-hidden": "true" }, column.bars.map((count) => el("i", { style: `height: ${(100 * count) / Math.max(...column.bars)}%` })));
      const parts = { role, holder: el("div", { class: "holder" }), alert: el("p", { class: "obstacle" }), tag: el("span", { class: "badge" }, "Mixture") };
      parts.element = el("li", {}, el("div", { class: "name" }, el("b", {}, column.name), el("small", { class: "muted" }, column.seen, " ", parts.tag)), bars, role, parts.holder, parts.alert);
      rows.set(column.name, parts);
    }
    const parts = rows.get(column.name);
    if (![...parts.role.options].some((option) => option.value === column.role)) parts.role.add(new Option(OF_ITS_OWN[column.role], column.role));
    if (parts.shape !== shape) {
      const hadFocus = parts.holder.contains(document.activeElement);
      Object.assign(parts, { shape, details: details(column, edit) });
      fill(parts.holder, parts.details.element);
      if (hadFocus) parts.holder.querySelector("select, input")?.focus();
    }
    parts.details.update?.(column);
    parts.element.className = parts.role.value = column.role;
    parts.tag.hidden = !reading.mixtures.some((mixture) => mixture.parts.includes(column.name));
    fill(parts.alert, reading.rows > 0 && column.problem && plainly(column.problem));
    return parts.element;
  }

  let sums = "";
  function draw() {
    const { columns, mixtures = [], notes = [] } = reading;
    bar.report(reading.problem && new Error(reading.problem));
    for (const each of [list.parentElement, rules, first]) each.hidden = !columns;
    if (/--(sheet|decimal|encoding)/.test(reading.problem)) fileOptions.open = true;
    fill(question, !columns && plainly(reading.problem)).hidden = Boolean(columns);
    bar.element.hidden = !columns;
    if (!columns) return;
    const handOver = `?${new URLSearchParams({ sheet: JSON.stringify({ file, form }) })}`;
    fill(known, reading.fits.slice(0, 3).map(({ title, page }) => el("div", { class: "known" },
      el("p", {}, "Your study ", el("b", {}, title), " has these columns."), el("a", { class: "button primary", href: linkTo(page + handOver) }, `Add the results to ${title}`))));
    known.hidden = !reading.fits.length;
    about.textContent = !reading.rows ? "No rows yet. Give each setting a range or its values, for a first design." : `${counted(reading.rows, "row")}${reading.unanswered ? `, ${reading.unanswered.toLocaleString("en")} with no result yet` : ""}. Check how each column was read, above all which are outcomes.`;
    const elements = columns.map(row);
    if (elements.some((each, index) => list.children[index] !== each)) fill(list, elements);
    if (mixtures.length) sums = mixtures.map(({ parts, low, high }) => `${parts.join(" + ")} ${low === high ? `= ${low}` : `within ${low} to ${high}`}`).join("; ");
    mixture.hidden = !mixtures.length && options.mixtures;
    mixture.lastChild.textContent = `Keep the mixture: ${sums}`;
    choose.hidden = !reading.unanswered;
    choose.firstChild.checked = reading.chooses;
    choose.lastChild.textContent = `Choose among the ${counted(reading.unanswered, "row")} with no result. Otherwise such rows count as under way.`;
    fill(remarks, notes.map((note) => el("li", {}, note)));
    fill(first.lastChild, el("table", {}, el("thead", {}, el("tr", {}, columns.map(({ name }) => el("th", { scope: "col" }, name)))),
      el("tbody", {}, reading.first.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))))));
  }

  const about = el("p", { class: "muted" }), list = el("ul", { class: "columns", "aria-label": "Columns" }), remarks = el("ul", { class: "remarks" });
  const known = el("div", { class: "stack", hidden: true });
  const question = el("p", { class: "question card", role: "alert" });
  const mixture = toggle("", true, (on) => { options.mixtures = on; changed(); });
  const choose = toggle("", false, (on) => { options.choose = on; changed(); });
  const rules = el("section", { class: "card panel" }, el("h2", {}, "Rules"), mixture, choose,
    labelled("Any others, one to a line", el("textarea", { rows: 2, placeholder: "heat * minutes <= 6000", onchange({ target }) { options.rules = target.value; changed(); } })), remarks);
  const first = el("details", { class: "card" }, el("summary", {}, "The first rows, as they were read"), el("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": "The first rows" }));
  let sheet;
  const fileOptions = el("details", { class: "card" }, el("summary", {}, "How the file is read"), formFields(file, form, () => {
    if (sheet !== (sheet = form.sheet)) [edits, hasGoal] = [new Map(), false];
    rows.clear();
    changed();
  }));
  const name = el("input", { value: file.name, required: true, maxlength: 80 });
  const size = el("input", { type: "number", class: "number", value: 4, min: 1, max: 500, required: true });
  const bar = finish([labelled("Study name", name), labelled("Batch size", size)], "Get the next batch", async () => {
    await pending;
    if (reading.problem) throw new Error(reading.problem);
    const { page } = await call(`tables/${file.key}/study`, { body: { ...request().body, name: name.value.trim() } });
    await firstBatch(page, size.valueAsNumber);
  });
  const element = el("div", { class: "stack" }, heading(file.file, about), question, known, el("div", { class: "card" }, list), rules, first, fileOptions, bar.element);
  await read();
  return { element };
}

/** The study exists by now, so its bench opens whether or not there is a batch to be had. */
export async function firstBatch(page, n) {
  const study = new Connection(new URL(`api/${page.replace(/bench$/, "")}`, root), token);
  const failure = page.endsWith("/bench") && await study.api("bench/batch", { body: { n } }).then(() => null, (error) => error);
  location.assign(linkTo(failure ? `${page}?batch=${n}` : page)); // asked again there, it says why
}
