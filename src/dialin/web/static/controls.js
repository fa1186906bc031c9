// A designer's controls: adjust by hand, lock a parameter, narrow a range, go back to a favourite.

import { api } from "./api.js";
import { randomKey } from "./connection.js";
import { copyButtons } from "./copying.js";
import { el, fill } from "./dom.js";
import { startStrip } from "./favourites.js";
import { icon } from "./icons.js";
import { refocus } from "./keys.js";
import { typedNumber } from "./numbers.js";
import { flat, folded, position, reading, titled } from "./values.js";
import { View } from "./view.js";
import { t } from "./words.js";

const STEPS = 1000;

function valueAt({ values, limits: [low, high], log, integer, step, low: origin }, share) {
  if (values) return values[Math.round(share * (values.length - 1))];
  const value = log ? low * (high / low) ** share : low + share * (high - low);
  const grid = integer ? 1 : step ?? 10 ** Math.floor(Math.log10((log ? value : high - low || 1) / STEPS));
  const start = step ? origin : 0;
  return Math.min(Math.max(Number((start + Math.round((value - start) / grid) * grid).toPrecision(12)), low), high);
}

/** One parameter's controls. `change(value)` is by hand; `narrow(low, high)`, if given, limits the questions. */
function parameterRow(parameter, first, change, narrow) {
  const { name, values, limits } = parameter;
  const unordered = values && !parameter.ordered;
  let value = first;
  const choices = (label, chosen, onchange) => el("select", { "aria-label": label, onchange: ({ target }) => onchange(values[target.selectedIndex]) },
    values.map((each) => el("option", { selected: each === chosen }, reading(parameter, each))));

  const steps = values ? values.length - 1 : Math.min(Math.ceil((limits[1] - limits[0]) / (parameter.step ?? (parameter.integer ? 1 : 0))), STEPS) || 1;
  const output = el("span", { class: "reading" });
  const input = unordered ? choices(name, value, set)
    : el("input", { type: "range", min: 0, max: steps, "aria-label": name, oninput: () => set(valueAt(parameter, input.value / steps)) });
  const isLocked = () => narrow && parameter.range[0] === parameter.range[1];
  const lock = el("button", { class: "quiet", "aria-label": t("Lock {name}", { name }), title: t("Lock at this value"), onclick: () => (isLocked() ? limit(...parameter.unlocked) : limit(value, value)) }, icon("lock"));
  const ends = el("div", { class: "limits muted" });
  const element = el("div", { class: "parameter" }, el("span", { class: "name" }, titled(name)), !unordered && output, narrow && lock, input, narrow && !unordered && ends);
  if (!unordered) input.addEventListener("change", () => isLocked() && limit(value, value));

  function write() {
    if (!unordered) input.ariaValueText = output.textContent = reading(parameter, value);
  }

  function set(next) {
    change((value = next));
    write();
    if (unordered && isLocked()) limit(value, value);
  }

  async function limit(low, high) {
    const before = parameter.range;
    parameter.range = [low, high];
    draw();
    if (!(await narrow(low, high))) parameter.range = before;
    else if (low !== high) parameter.unlocked = [low, high];
    draw();
  }

  let beingTyped; // a reply about one end must not wipe what is half typed in the other
  const endInputs = [t("Lowest {name}", { name }), t("Highest {name}", { name })].map((label, side) => {
    const move = (next) => limit(...parameter.range.with(side, next));
    if (values) return choices(label, null, move);
    return el("input", { "aria-label": label, oninput({ target }) { beingTyped = target; }, onchange({ target }) {
      beingTyped = null;
      const typed = target.value.trim() ? typedNumber(target.value) : limits[side];
      return move(Number.isNaN(typed) ? target.value : typed);
    } });
  });
  fill(ends, t("Search from"), endInputs[0], t("to"), endInputs[1]);

  function draw() {
    lock.setAttribute("aria-pressed", isLocked());
    parameter.range.forEach((end, side) => {
      if (values) endInputs[side].selectedIndex = values.indexOf(end);
      else if (endInputs[side] !== beingTyped) endInputs[side].value = end;
      input.style.setProperty(side ? "--to" : "--from", `${100 * position(parameter, end)}%`);
    });
    input.classList.toggle("over-the-end", Boolean(parameter.circular) && parameter.range[0] > parameter.range[1]);
  }

  if (!unordered) input.value = position(parameter, value) * steps;
  write();
  draw();
  return element;
}

/** A control for each parameter, which `view` follows. `begin(params)` sets them; what it lacks starts in the middle. */
export function sliders(parameters, view, narrow, fixed = []) {
  const element = el("div", { class: "parameters" });
  let values;
  const exists = ({ when = {} }) => Object.entries(when).every(([other, allowed]) => (
    allowed.includes(values[other]) && exists(parameters.find((each) => each.name === other))));
  const params = () => folded(parameters.filter(exists), values);

  function redraw(replay) {
    parameters.forEach((each, index) => { element.children[index].hidden = !exists(each) || fixed.includes(each.name); });
    view.show(params(), replay);
  }

  function begin(start) {
    values = Object.fromEntries(parameters.map((each) => [each.name, flat(start)[each.name] ?? valueAt(each, 0.5)]));
    fill(element, parameters.map((each) => parameterRow(each, values[each.name],
      (value) => { values[each.name] = value; redraw(false); }, narrow && ((low, high) => narrow(each.name, low, high)))));
    redraw(true);
  }
  return { element, params, begin };
}

/** `take(step)` sends a step, and gives the server's complaint if it has one. */
export async function openControls(study, starts, take) {
  const { parameters, favourites } = await api("page", { query: { person: study.person } });
  if (document.querySelector("dialog")) return;
  study.parameters = parameters;
  const view = new View(study, t("Your settings"));
  const problem = el("p", { class: "error", role: "alert", hidden: true });

  async function attempt(step) {
    const complaint = await take(step);
    fill(problem, complaint).hidden = !complaint;
    return !complaint;
  }

  const { element, params, begin } = sliders(parameters, view, (name, low, high) => attempt({ do: "narrow", name, low, high }));
  const strip = startStrip(study, [...starts, ...favourites.map(({ number, params }) => ({ title: t("Answer {n}", { n: number }), params }))], begin);
  async function keep({ currentTarget: button }) {
    button.disabled = true;
    await view.attempt;
    if (view.seen && await attempt({ do: "adopt", params: params(), key: randomKey() })) dialog.close();
    button.disabled = false;
  }
  const dialog = el("dialog", { class: "controls card", "aria-labelledby": "controls", onclose() { view.close(); strip.close(); dialog.remove(); refocus(); } },
    el("div", { class: "heading" }, el("h2", { id: "controls" }, t("Adjust by hand")),
      view.frame && el("button", { class: "quiet", onclick: () => view.replay() }, icon("replay"), t("Replay")),
      el("button", { class: "quiet", "aria-label": t("Close"), autofocus: true, onclick: () => dialog.close() }, icon("close"))),
    view.element, element, strip.element,
    el("div", { class: "foot" }, problem, copyButtons(study, params),
      el("button", { class: "primary", onclick: keep }, study.options === 1 ? t("Try these next") : t("Make this my favourite"))));
  document.body.appendChild(dialog).showModal();
}
