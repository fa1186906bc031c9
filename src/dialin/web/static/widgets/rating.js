import { el, fill } from "../dom.js";
import { numberField, typedNumber } from "../numbers.js";
import { done, row, single, upTo } from "../widget-parts.js";
import { t } from "../words.js";

const MOST_BUTTONS = 11, NEW_NUMBER_MS = 1500;

export function widget(study, { low, high }, submit) {
  const grades = upTo(high - low + 1).map((step) => low + step), hasButtons = grades.length <= MOST_BUTTONS;
  const [worst, best] = study.ends ?? [t("Low"), t("High")];
  const echo = el("span", { class: "typed", "aria-live": "polite" });
  const buttons = grades.map((grade) => el("button", { class: "large", onclick: (event) => submit(grade, event) }, grade));
  const input = el("input", { type: "range", min: low, max: high, "aria-label": t("Your rating"), oninput: () => type("") });
  const send = done((event) => submit(input.valueAsNumber, event));

  let typed = "", typedAt;
  const isGrade = () => grades.includes(typedNumber(typed));
  const canGrow = () => grades.some((grade) => `${grade}` !== typed && `${grade}`.startsWith(typed));

  function type(text) {
    typed = text;
    if (isGrade()) input.value = typedNumber(typed);
    buttons.forEach((button, index) => button.classList.toggle("primary", grades[index] === typedNumber(typed)));
    fill(send, t("Rate it {grade}", { grade: input.value })).disabled = Boolean(typed) && !isGrade();
    fill(echo, !typed ? "" : isGrade() ? t("{grade}, then Enter", { grade: typed })
      : canGrow() ? typed : t("{grade} is not on the scale", { grade: typed }));
  }

  /** A grade counts at its last key, unless it could be the start of another, as 1 is of 10. */
  function onkey(key) {
    if (key === "Enter" && typed) isGrade() ? submit(typedNumber(typed), {}) : type("");
    else if (key === "Backspace" || key === "Escape") type(key === "Escape" ? "" : typed.slice(0, -1));
    else if (/^[\d.,−-]$/.test(key)) {
      const isNew = !canGrow() && performance.now() - typedAt > NEW_NUMBER_MS;
      typedAt = performance.now();
      type((isNew ? "" : typed) + key.replace("−", "-"));
      if (hasButtons && isGrade() && !canGrow()) submit(typedNumber(typed), {});
    } else return false;
    return true;
  }

  const scale = el("div", { class: "scale", role: "group", "aria-label": t("From {low}, {worst}, to {high}, {best}", { low, worst, high, best }) },
    hasButtons ? el("div", { class: "grades" }, buttons) : input,
    el("div", { class: "ends muted" }, el("span", { "aria-hidden": "true" }, worst), echo, el("span", { "aria-hidden": "true" }, best)));
  const reset = () => { input.value = Math.round((low + high) / 2); type(""); };
  return { ...single(study, t("How would you rate this?"), row(scale, !hasButtons && send), reset), onkey, focus: hasButtons ? null : input };
}

export const fields = ({ feedback, answer }) => numberField(`Rating, ${feedback.low} to ${feedback.high}`, answer);
