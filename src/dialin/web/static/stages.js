// The screens of a study's stages that are no questions: a text, a break, a form, tuning by hand, and the end.

import { sliders } from "./controls.js";
import { codeCard } from "./copying.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { handTo } from "./keys.js";
import { numberField } from "./numbers.js";
import { buttons, main, muted, prose, say, screen, sheet } from "./sheets.js";
import { View } from "./view.js";
import { t } from "./words.js";

const MOST_RADIOS = 11, REDIRECT_MS = 1500;

/** It waits until the stage's least time is over. */
function onward(state, text, onclick) {
  const due = Date.now() + 1000 * state.wait;
  const button = el("button", { class: "primary large", "aria-keyshortcuts": onclick && "Enter", onclick });
  (function tick() {
    const left = Math.ceil((due - Date.now()) / 1000);
    fill(button, left > 0 ? t("{text} in {n} s", { text, n: left }) : text).disabled = left > 0;
    if (left > 0) setTimeout(tick, 250);
  })();
  return button;
}

function text(study, state, goOn) {
  const usual = state.screen === "break" ? t("Take a break") : t("Instructions");
  sheet(state.title ?? usual, prose(state.text ?? ""), buttons(onward(state, t("Continue"), () => goOn())));
}

function field({ name, question, kind, scale, ends, choices, optional }, draft) {
  const title = optional ? t("{name} (optional)", { name: question }) : question, required = !optional;
  if (kind === "number") return numberField(title, draft, { required });
  if (kind === "text") {
    const input = el("textarea", { required, rows: 3, maxlength: 5000 }, draft ?? "");
    return { element: el("label", { class: "field" }, title, input), read: () => input.value };
  }
  const values = choices ?? Array.from({ length: scale[1] - scale[0] + 1 }, (_, step) => scale[0] + step);
  const hint = ends && el("div", { class: "ends muted" }, ends.map((end) => el("span", {}, end)));
  if (values.length > MOST_RADIOS) {
    const words = (value, index) => (ends && !(index % (values.length - 1)) ? `${value} (${ends[+Boolean(index)]})` : value);
    const select = el("select", { required }, el("option"), values.map((value, index) => el("option", { selected: value === draft }, words(value, index))));
    return { element: el("label", { class: "field" }, title, select), read: () => values[select.selectedIndex - 1] };
  }
  const radios = values.map((value) => el("input", { type: "radio", name, required, checked: value === draft }));
  const element = el("fieldset", {}, el("legend", {}, title),
    el("div", { class: choices ? "choices" : "points" }, radios.map((radio, index) => el("label", {}, radio, values[index]))), hint);
  return { element, read: () => values[radios.findIndex((radio) => radio.checked)] };
}

function form(study, state, goOn, draft) {
  const kept = new Map(Object.entries(draft.get() ?? {})), fields = state.items.map((item) => field(item, kept.get(item.name)));
  const answers = () => Object.fromEntries(state.items.map(({ name }, index) => [name, fields[index].read()]));
  sheet(state.title ?? t("A few questions"), state.text && prose(state.text), el("form", {
    class: "form", oninput: () => draft.set(answers()), onsubmit(event) { event.preventDefault(); goOn({ answers: answers() }); },
  }, fields.map((each) => each.element), buttons(onward(state, t("Continue")))));
}

function hand(study, state, goOn, draft) {
  const view = new View(study, t("Your settings"));
  const { element, params, begin } = sliders(study.parameters, view, null, state.fixed);
  async function keep() {
    await view.attempt;
    if (view.seen) goOn({ params: params() });
    else say(t("That has not been shown yet, so your answer was not taken."));
  }
  element.addEventListener("change", () => draft.set(params()));
  screen("by-hand", el("h1", { tabindex: -1 }, state.question ?? t("Move the sliders until you like it best")),
    el("div", { class: "bench card" }, view.element, element),
    buttons(view.frame && el("button", { class: "quiet", "aria-keyshortcuts": "R", onclick: () => view.replay() }, icon("replay"), t("Replay")),
      onward(state, t("This is best"), keep)));
  main.querySelector(".primary").removeAttribute("aria-keyshortcuts"); // there is no way back from a stray Enter
  begin(draft.get() ?? state.start);
  main.ariaBusy = false;
  handTo();
  return () => view.close();
}

function end(study, { title, text: words, completion_code: code, redirect }) {
  sheet(title ?? t("That was the last one. Thank you!"), words ? prose(words) : muted(t("Your answers are saved.")), code && codeCard(code),
    redirect && el("p", {}, el("a", { class: "button primary", href: redirect, target: "_top" }, t("Finish"))));
  // With a code to copy or a text to read, they leave when they are ready.
  if (redirect && !code && !words && !study.orders) setTimeout(() => location.assign(redirect), REDIRECT_MS);
}

/** Each gets the study, the state, `goOn(result)`, and a `draft` that outlasts a reload. It may give a function that cleans up. */
export const STAGES = { text, break: text, form, hand, end };
