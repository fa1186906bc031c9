// Settings and answers as people read them, and settings as CSS.

import { el } from "./dom.js";
import { t } from "./words.js";

export const LABELS = "ABCDEFGHIJKL";

const isNumber = (value) => typeof value === "number";
const present = (parameters, params) => parameters.filter((each) => Object.hasOwn(params, each.name));

/** Settings by the names of `study.parameters`, where each number of a vector has its own, like "bands[2]". */
export const flat = (params) => Object.fromEntries(Object.entries(params).flatMap(([name, value]) => (
  Array.isArray(value) ? value.map((each, index) => [`${name}[${index}]`, each]) : [[name, value]])));

/** The other way: with each vector as a list. */
export function folded(parameters, values) {
  const params = new Map();
  for (const { name, vector } of parameters) params.set(vector ?? name, vector ? [...params.get(vector) ?? [], values[name]] : values[name]);
  return Object.fromEntries(params);
}

/** "eddy_size" as "Eddy size". Symbols like x and pH keep their case. */
export const titled = (name) => name.replaceAll("_", " ").replace(/^[a-z](?=[a-z]{2})/, (first) => first.toUpperCase());

/** Where a value lies between a parameter's limits, from 0 to 1. */
export function position({ values, limits: [low, high], log }, value) {
  if (values) return values.indexOf(value) / Math.max(values.length - 1, 1);
  const scale = log ? Math.log : Number;
  return high > low ? (scale(value) - scale(low)) / (scale(high) - scale(low)) : 0.5;
}

/** A value as people read it: four significant digits, and its unit. */
function formatted(value, unit = "") {
  if (typeof value === "boolean") return value ? t("yes") : t("no");
  const round = typeof value === "number" && !Number.isInteger(value);
  const text = String(round ? Number(Math.abs(value) < 1000 ? value.toPrecision(4) : value.toFixed(1)) : value);
  return unit ? `${text}${["%", "°"].includes(unit) ? "" : "\u202f"}${unit}` : text;
}

/** A value to about a thousandth of its range, which is finer than anyone can set or see. */
export function reading({ values, limits: [low, high], log, step, unit = "" }, value) {
  if (!isNumber(value)) return formatted(value, unit);
  const span = log ? Math.min(value, high - low) : high - low;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(span / 2)), 0), 100);
  return formatted(String(values || step || !span ? value : Number(value.toFixed(decimals))), unit);
}

export function valueList({ parameters }, settings) {
  const params = flat(settings);
  const entry = (each, value) => el("div",
    each.values && !each.ordered ? {} : { class: "scaled", style: `--at: ${position(each, value)}` },
    el("dt", {}, titled(each.name)), el("dd", {}, reading(each, value)));
  return el("dl", { class: "values" }, present(parameters, params).map((each) => entry(each, params[each.name])));
}

export function cssVariables({ parameters }, settings) {
  const params = flat(settings), cssName = ({ name, vector }) => (vector ? name.replace(/\[(\d+)]$/, "-$1") : name);
  function text(value, unit) {
    if (isNumber(value)) return (Number.isInteger(value) ? value : Number(value.toPrecision(6))) + (unit ?? "");
    return typeof value === "boolean" ? `${+value}` : value;
  }
  const variables = Object.fromEntries(present(parameters, params).map((each) => [`--${cssName(each)}`, text(params[each.name], each.unit)]));
  // NAME-hue, NAME-saturation and NAME-lightness also make the colour NAME.
  for (const name of Object.keys(variables).filter((each) => each.endsWith("-hue")).map((each) => each.slice(0, -4))) {
    const parts = ["hue", "saturation", "lightness"].map((part) => variables[`${name}-${part}`]);
    if (parts.every(Boolean)) variables[name] ??= `hsl(${parts.join(" ")})`;
  }
  return variables;
}

/** Whether the text is one whole value, which leaves the rest of a style sheet alone. */
function isCssValue(text) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`a { --value: ${text}; --next: 0 } b {}`);
  const { length, 0: rule } = sheet.cssRules;
  return length === 2 && [...rule.style].join() === "--value,--next" && rule.style.getPropertyValue("--value").trim() === text.trim();
}

export function asCss(study, params) {
  const safe = (value) => (isCssValue(value) ? value : JSON.stringify(value));
  const lines = Object.entries(cssVariables(study, params)).map(([name, value]) => `  ${CSS.escape(name)}: ${safe(value)};\n`);
  return `:root {\n${lines.join("")}}\n`;
}
