// The one parser of typed numbers, and the field that uses it.

import { el } from "./dom.js";
import { t } from "./words.js";

/** A typed number, with a point or a comma. NaN if it is none, or if it could be either, like 1,250. */
export function typedNumber(text) {
  const tidy = text.trim().replace(/[−–]/g, "-");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(tidy) || !/^[+-]?[\d.,]+(e[+-]?\d+)?$/i.test(tidy)) return NaN;
  return Number(tidy.replace(",", "."));
}

/** `read()` gives undefined while it is empty. A browser's own number field would drop the comma of 82,9. */
export function numberField(label, value, { required = true } = {}) {
  const read = () => (input.value.trim() ? typedNumber(input.value) : undefined);
  const input = el("input", { required, value, autocomplete: "off", "data-number": true, oninput() {
    const isValid = Number.isFinite(read()) || (read() === undefined && !required);
    input.setCustomValidity(isValid ? "" : t("Type a number, like 1250 or 1.25, with no separator for thousands."));
  } });
  const clear = () => { input.value = ""; input.setCustomValidity(""); };
  return { element: el("label", { class: "field" }, label, input), input, read, clear };
}
