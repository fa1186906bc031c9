// What the workbench's screens share: its calls, its fields, and taking in files.

import { root, token } from "../static/api.js";
import { ApiError, Connection } from "../static/connection.js";
import { byId, el, fill } from "../static/dom.js";
import { icon as lineIcon } from "../static/icons.js";
import { typedNumber } from "../static/numbers.js";

const MAX_UPLOAD = 20_000_000;
const base = new URL("api/workbench/", root);
export const { api: call } = new Connection(base, token);
export const linkTo = (page) => `${new URL(page, root)}#token=${encodeURIComponent(token)}`;
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

// The server's messages serve the command line too. Here a control does what a flag does there.
const IN_THESE_WORDS = [
  [/Choose one with --sheet\./, "Choose one below."],
  [/Give the decimal mark with --decimal.*/, "Choose the decimal mark below."],
  [/or name its encoding, such as --encoding.*/, "or choose its encoding below."],
  [/use --category .*/, "read the column as names."],
  [/Give it a range \(--range\) or values \(--values\)/, "Give it a range or values"],
  [/free the column with --setting/, "make the column a setting"],
  [/ If it is the same table, edited, import with --edited.*| If the row is right, import with --edited.*/, ""],
  [/ To add it beside that trial, import with --edited\./, ""],
  [/ If they are new trials, import with --new\./, ""],
];
export const plainly = (message) => IN_THESE_WORDS.reduce((text, [flag, words]) => text.replace(flag, words), message);

export function problem(error) {
  const alert = Object.assign(byId("problem"), { hidden: !error, textContent: plainly(error?.message ?? "") });
  if (error) alert.scrollIntoView({ block: "nearest" });
}

/** A handler that shows its button as busy, cannot run twice at once, and reports what goes wrong. */
export function busily(act, report = problem) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    const button = event?.submitter ?? event?.currentTarget;
    isBusy = true;
    button?.setAttribute("aria-busy", true);
    report(null);
    await Promise.resolve().then(() => act(event)).catch(report);
    button?.removeAttribute("aria-busy");
    isBusy = false;
  };
}

export async function upload(file) {
  if (file.size > MAX_UPLOAD) throw new Error(`${file.name} is too large: at most ${MAX_UPLOAD / 1e6} MB.`);
  const url = new URL(`uploads?name=${encodeURIComponent(file.name)}`, base);
  const response = await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: file })
    .catch(() => { throw new ApiError(0); });
  const reply = await response.json();
  if (!response.ok) throw new ApiError(response.status, reply);
  return reply;
}

/** Files dropped anywhere on the page, and cells pasted outside a field, go to `take`. */
export function onFiles(take) {
  const veil = document.body.appendChild(el("div", { class: "veil", hidden: true, "aria-hidden": "true" }, el("p", {}, "Drop it here")));
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), (veil.hidden = false)));
  addEventListener("dragleave", (event) => event.relatedTarget || (veil.hidden = true));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    veil.hidden = true;
    take([...event.dataTransfer.files]);
  });
  addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain");
    if (!event.target.closest?.("input, textarea") && /\S.*\n.*\S/.test(text.replaceAll("\r", ""))) take([pasted(text)]);
  });
}

export const pasted = (text) => new File([text], "pasted.csv");

export function chooser(words, accept, take, className = "") {
  const input = el("input", { type: "file", accept, multiple: accept.includes(".css"), hidden: true, "aria-label": words, onchange() {
    take([...input.files]);
    input.value = "";
  } });
  return [el("button", { type: "button", class: className, onclick: () => input.click() }, icon("upload"), words), input];
}
export const TABLES = ".csv,.tsv,.txt,.xlsx,.xlsm";

export function select(label, pairs, value, onchange) {
  const element = el("select", { "aria-label": label, onchange: () => onchange?.(element.value) },
    pairs.map(([key, words]) => el("option", { value: key }, words)));
  element.value = value;
  return element;
}

/** `onchange` gets the number, or undefined if the field is empty. What is no number stays marked, and goes nowhere. */
export function numberInput(label, value, onchange, attributes = {}) {
  const input = el("input", { "aria-label": label, value, autocomplete: "off", class: "number", ...attributes,
    oninput: () => input.setCustomValidity(Number.isNaN(input.read()) ? "Type a number, like 1250 or 1.25." : ""),
    onchange: () => input.reportValidity() && onchange?.(input.read()) });
  input.read = () => (input.value.trim() ? typedNumber(input.value) : undefined);
  return input;
}

export const labelled = (words, control, className = "") => el("label", { class: `labelled ${className}` }, el("span", {}, words), control);

export function toggle(words, checked, onchange) {
  const box = el("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return el("label", { class: "toggle" }, box, el("span", {}, words));
}

/** The sheet, decimal mark and encoding of a dropped table. They change `form`. */
export function formFields(file, form, onchange) {
  const field = (key, words, pairs) => labelled(words, select(words, [["", "Automatic"], ...pairs], form[key] ?? "", (value) => {
    form[key] = value || null;
    onchange();
  }));
  return el("div", { class: "fields" },
    file.sheets.length > 1 && field("sheet", "Sheet", file.sheets.map((name) => [name, name])),
    field("decimal", "Decimal mark", [[".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]]),
    !file.sheets.length && field("encoding", "Encoding", [["cp1252", "Western (Windows)"], ["cp1250", "Central European"], ["utf-16", "UTF-16"], ["mac_roman", "Mac Roman"], ["shift_jis", "Japanese"], ["gb18030", "Chinese"]]));
}

/** The bar that ends a screen: its fields, what stands in the way, and the button that goes on. */
export function finish(fields, words, act) {
  const status = el("p", { class: "obstacle", role: "alert" });
  const report = (error) => fill(status, error && plainly(error.message));
  const element = el("form", { class: "finish card", onsubmit: busily(act, report) },
    status, el("div", { class: "fields" }, fields), el("button", { class: "primary" }, words));
  return { element, report };
}

const PATHS = {
  upload: "M10 13V3M6 7l4-4 4 4M3.5 13v3.5h13V13",
  download: "M10 3v10M6 9l4 4 4-4M3.5 13v3.5h13V13",
  table: "M3 4h14v12H3zM3 8h14M3 12h14M8 4v12",
  eye: "M2 10c4-7.5 12-7.5 16 0-4 7.5-12 7.5-16 0M12.3 10a2.3 2.3 0 1 0-4.6 0 2.3 2.3 0 0 0 4.6 0",
  form: "M3 6h7m4 0h3M3 14h3m4 0h7M14 6a2 2 0 1 0-4 0 2 2 0 0 0 4 0M10 14a2 2 0 1 0-4 0 2 2 0 0 0 4 0",
  test: "M10 17v-6L5 5m5 6 5-6M4 8V4h4M16 8V4h-4",
  warning: "M10 3 2.5 16.5h15zM10 8v4m0 2.2v.1",
  shuffle: "M3 6h3l7 8h4m-2-2 2 2-2 2M3 14h3l2-2.3M17 6h-4l-2 2.3M15 4l2 2-2 2",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5 5 15",
  back: "M12 4l-6 6 6 6",
};

export const icon = (name) => lineIcon(name, PATHS[name]);

export const heading = (title, about) => el("div", { class: "heading" },
  el("button", { class: "quiet back", onclick: () => history.back() }, icon("back"), "Home"),
  el("h1", { tabindex: -1 }, title), about);
