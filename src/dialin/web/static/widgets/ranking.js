import { el, fill } from "../dom.js";
import { LABELS } from "../values.js";
import { choiceField, done, gallery, letter, listField, optionPairs, upTo } from "../widget-parts.js";
import { t } from "../words.js";

const ordinal = (place) => [t("1st"), t("2nd"), t("3rd")][place - 1] ?? t("{n}th", { n: place });

export function widget(study, { k }, submit) {
  let order = [];
  const places = upTo(k).map(() => el("span"));
  const full = () => [...order, ...upTo(k).filter((index) => !order.includes(index))];
  const send = done((event) => submit(full().map((index) => LABELS[index]), event));
  const footer = (index, keys) => el("button", { class: "pick", ...keys }, letter(index), " ", places[index]);
  const options = gallery(study, k, footer, (index) => {
    update(order.includes(index) ? order.filter((other) => other !== index) : [...order, index]);
  });
  function update(next) {
    order = next;
    send.disabled = order.length < k - 1;
    options.cards.forEach((card, index) => {
      const place = order.indexOf(index) + 1;
      card.classList.toggle("chosen", place > 0);
      card.querySelector(".pick").setAttribute("aria-pressed", place > 0);
      fill(places[index], place ? ordinal(place) : t("Put {place}", { place: ordinal(order.length + 1) }));
    });
  }
  const show = (state) => { update([]); options.show(state); };
  return { ...options, extras: [send], show, question: t("Put these in order"), hint: t("Pick the best first. Pick one again to take it back.") };
}

export const fields = ({ options, answer }) => listField(options.map((_, index) => (
  choiceField(`Place ${index + 1}`, optionPairs(options), answer?.[index] ?? LABELS[index]))));
export const isChosen = ({ answer }, index) => answer[0] === LABELS[index];
