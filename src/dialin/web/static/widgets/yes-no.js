import { el } from "../dom.js";
import { choiceField, keycap, row, single } from "../widget-parts.js";
import { t } from "../words.js";

export function widget(study, _, submit) {
  const [no, yes] = [t("No"), t("Yes")];
  // Each has its first letter as its key, unless the study's words make that ambiguous.
  const initials = [no, yes].map((word) => word[0].toUpperCase());
  const keys = new Set([...initials, "U", "S", "R"]).size === 5 ? initials : ["N", "Y"];
  const button = (text, answer) => el("button",
    { class: "large", "aria-keyshortcuts": keys[+answer], onclick: (event) => submit(answer, event) }, text, keycap(keys[+answer]));
  return single(study, t("Is this good?"), row(button(no, false), button(yes, true)));
}

export const fields = ({ answer }) => choiceField("Answer", [[true, "Yes"], [false, "No"]], answer);
