import { el } from "../dom.js";
import { icon } from "../icons.js";
import { LABELS } from "../values.js";
import { choiceField, gallery, keycap, letter, optionPairs } from "../widget-parts.js";
import { t } from "../words.js";

export function widget(study, { k }, submit) {
  const footer = (index, keys) => el("button",
    { class: "pick", "aria-label": t("Choose {letter}", { letter: LABELS[index] }), ...keys }, letter(index), t("Choose"));
  const options = gallery(study, k, footer, (index, event) => submit(LABELS[index], event, options.cards[index]));
  const tie = el("button", { "aria-keyshortcuts": "=", onclick: (event) => submit("tie", event) }, icon("same"), t("About the same"), keycap("="));
  return { ...options, extras: [tie], question: t("Which do you like best?") };
}

export const fields = ({ options, answer }) => choiceField("The best", [...optionPairs(options), ["tie", "About the same"]], answer);
export const isChosen = ({ answer }, index) => answer === LABELS[index];
