import { el } from "../dom.js";
import { LABELS } from "../values.js";
import { choiceField, done, gallery, listField, optionName, upTo } from "../widget-parts.js";
import { t } from "../words.js";

const marks = () => [t("So-so"), t("Better"), t("Best")];

export function widget(study, { k }, submit) {
  const given = upTo(k).fill(0);
  const radios = upTo(k).map((index) => marks().map((_, mark) => el("input", { type: "radio", name: `mark-${index}`, onchange: () => set(index, mark) })));
  const footer = (index, keys) => el("div", { class: "marks" },
    el("button", { class: "letter", "aria-label": t("Next mark for {letter}", { letter: LABELS[index] }), ...keys }, LABELS[index]),
    el("div", { class: "segments", role: "radiogroup", "aria-label": t("Mark for {letter}", { letter: LABELS[index] }) },
      radios[index].map((radio, mark) => el("label", {}, radio, marks()[mark]))));
  const options = gallery(study, k, footer, (index) => set(index, (given[index] + 1) % 3));
  function set(index, mark) {
    given[index] = mark;
    radios[index][mark].checked = true;
    options.cards[index].classList.toggle("chosen", mark > 0);
  }
  const show = (state) => { upTo(k).forEach((index) => set(index, 0)); options.show(state); };
  const send = done((event) => submit([...given], event));
  return { ...options, extras: [send], show, question: t("Mark each one"), hint: t("Any number of them can share a mark.") };
}

export const fields = ({ options, answer }) => listField(options.map((_, index) => choiceField(optionName(index), [...marks().entries()], answer?.[index])));
export const isChosen = ({ answer }, index) => answer[index] === Math.max(...answer) && answer[index] > Math.min(...answer);
