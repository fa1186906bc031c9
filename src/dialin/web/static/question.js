// The screen with a question: its widget, the tools, and the best so far. Nothing can be answered until it has been seen.

import { screenChanged } from "./clicks.js";
import { codeCard } from "./copying.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { handTo, refocus } from "./keys.js";
import { Leader } from "./leader.js";
import { main, muted, say, screen } from "./sheets.js";
import { rest } from "./view.js";
import { widgetFor } from "./widgets.js";
import { t } from "./words.js";

// How long an answer waits for a drawing that is under way, such as that of a slider's last position.
const CATCH_UP_MS = 3000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const painted = () => new Promise((resolve) => (document.hidden ? resolve() : requestAnimationFrame(() => setTimeout(resolve))));

export const tool = (text, symbol, key, onclick) => el("button",
  { class: "quiet", "aria-keyshortcuts": key, title: key ? `${text} (${key})` : text, onclick }, icon(symbol), el("span", {}, text));

/** A participant's trial has only the warning. */
function outlook({ warning, risk, predicted }) {
  const figures = predicted?.length === 1 ? Object.entries(predicted[0]) : [], short = (number) => +number.toPrecision(3);
  return [
    warning && t("Nothing here is known to be within the limits yet. This trial looks, and may cross them."),
    ...figures.map(([name, { value, low, high }]) => `Expected ${name}: ${short(value)} (${short(low)} to ${short(high)}).`),
    typeof risk === "number" && `Chance of crossing a limit: ${risk < 0.01 ? "under 1" : Math.round(100 * risk)}%.`,
  ].filter(Boolean).join(" ");
}

/** `take(step)` sends a step, and shows what comes next. */
export function questionScreen(study, take) {
  const usualEnds = study.ends, isTask = study.measures.length > 0;
  let state, widget, shownAt, isAnswerable = false, skipped, isActing = false, clickedAt;

  const heading = el("h1", { tabindex: -1 });
  const hint = el("p", { class: "muted hint" });
  const caution = el("p", { class: "hint caution", role: "status", hidden: true });
  const body = el("div", { class: "widget" }), gate = el("fieldset", { class: "gate" }, body);
  const extras = el("fieldset", { class: "extras" });
  const leader = study.show_best && !(isTask && study.has_stages) && new Leader(study);
  const undo = tool(t("Undo"), "undo", "U", (event) => act({ do: "undo", trial: skipped ?? state.last }, event));
  const replay = tool(t("Replay"), "replay", "R", () => widget.views.forEach((view) => view.replay()));
  const skip = tool(t("Skip"), "skip", "S", (event) => act({ do: "skip" }, event));
  const fail = tool(t("Did not work"), "close", null, (event) => act({ do: "fail" }, event));
  const element = el("div", { class: "question" }, el("div", { class: "prompt" }, heading, hint, caution), gate,
    el("div", { class: "actions" }, el("div", { class: "tools" }, undo, replay, skip, fail), extras));

  function setOpen(isOpen) {
    if (!isOpen) handTo(); // Firefox drops every key while a disabled control has the focus
    gate.disabled = extras.disabled = !isOpen;
    if (isOpen) handTo(widget);
  }

  async function act(step, event, card) {
    if (isActing) return;
    isActing = true;
    clickedAt = event.timeStamp ?? performance.now();
    const asked = state.trial?.id;
    card?.classList.add("chosen");
    setOpen(false);
    rest(true);
    skipped = step.do === "skip" ? asked : null;
    await take({ trial: asked, ...step });
    card?.classList.remove("chosen");
    isActing = false;
    if (isAnswerable && element.isConnected) setOpen(true);
    if (state.trial?.id === asked) rest(false);
  }

  async function submit(answer, event, card) {
    if (gate.disabled) return;
    const asked = shownAt, seconds = Math.round(performance.now() - shownAt) / 1000, { views } = widget;
    if (views.some((view) => view.isDrawing)) await Promise.race([Promise.all(views.map((view) => view.attempt)), pause(CATCH_UP_MS)]);
    if (asked !== shownAt) return;
    const measured = isTask ? views.map((view) => view.measured) : undefined;
    if (views.every((view) => view.seen)) act({ do: "answer", answer, seconds, measured }, event, card);
    else say(t("That has not been shown yet, so your answer was not taken."));
  }

  /** A task has to be done before it can be judged. */
  function openIfDone() {
    if (!shownAt || isAnswerable || (isTask && widget?.views.some((view) => !view.measured))) return;
    isAnswerable = true;
    screenChanged();
    setOpen(true);
    widget?.onopen?.();
  }

  /** After each attempt to draw an option. */
  async function drawn() {
    const asked = state.trial, views = widget?.views ?? [];
    if (shownAt || views.some((view) => view.isDrawing)) return;
    await painted();
    if (shownAt || state.trial?.id !== asked?.id || views.some((view) => view.isDrawing) || !element.isConnected) return;
    if (views.every((view) => view.seen)) {
      shownAt = performance.now();
      if (isTask) views[0]?.frame?.focus();
      openIfDone();
    }
    rest(false);
    if (clickedAt) performance.measure("click to drawn", { start: clickedAt });
    clickedAt = null;
    main.dataset.trial = asked?.id ?? "none";
    main.ariaBusy = false;
  }

  async function useWidget(feedback) {
    if (JSON.stringify(feedback ?? undefined) === JSON.stringify(widget?.feedback)) return;
    const kind = feedback && await widgetFor(feedback);
    widget?.views.forEach((view) => view.close());
    widget?.close?.();
    widget = kind && { feedback, ...kind.widget(study, feedback, submit) };
    for (const view of widget?.views ?? []) {
      view.addEventListener("change", drawn);
      view.addEventListener("measured", openIfDone);
    }
    fill(body, widget?.element);
    fill(extras, widget?.extras);
  }

  function conclude({ halted, completion_code: code }) {
    fill(heading, halted ? t("There is no next question") : t("That was the last one. Thank you!"));
    fill(body, halted && el("p", {}, halted), muted(t("Your answers are saved.")),
      halted && el("p", {}, el("button", { onclick: () => take() }, t("Try again"))),
      code && codeCard(code));
  }

  const identity = ({ trial, halted }) => (trial ? `${trial.id} ${trial.earlier_answers.length}` : halted);

  async function show(next) {
    const isNew = !element.isConnected || identity(next) !== identity(state);
    if (next.stage !== state?.stage) skipped = null;
    const { trial } = (state = next);
    if (!element.isConnected) screen("asking", element, leader && leader.element);
    undo.disabled = !(skipped ?? state.last);
    undo.hidden = state.screen === "end" || !state.undo;
    skip.hidden = !trial || !state.skip;
    replay.hidden = !trial || study.preview.kind === "values" || isTask;
    fail.hidden = !trial || !state.is_tuning || !study.controls || study.feedback.kind !== "number";
    main.classList.toggle("finished", !trial);
    if (isNew) {
      shownAt = null;
      isAnswerable = false;
      delete main.dataset.trial;
      setOpen(false);
      await useWidget(trial && { ...state.feedback, ends: (study.ends = state.ends ?? usualEnds) });
      fill(hint, [state.is_practice && t("Practice: this does not count."), widget?.hint].filter(Boolean).join(" ")).hidden = !hint.textContent;
      fill(caution, trial && outlook(trial)).hidden = !caution.textContent;
      if (widget) fill(heading, state.question || (trial.feedback.kind === study.feedback.kind && study.question) || widget.question);
      else conclude(state);
      widget?.show(state);
      scrollTo(0, 0);
      refocus();
      drawn();
    } else if (main.dataset.trial) main.ariaBusy = false;
    if (!leader) return;
    leader.element.hidden = study.has_stages && !state.is_tuning;
    leader.refresh(state);
  }

  /** What "Adjust" can start from, besides the favourites. */
  const starts = () => [
    { title: t("The best so far"), params: leader?.params },
    ...(widget?.views ?? []).map(({ params, title }) => ({ title, params })),
  ].filter(({ params }) => params);

  return { show, starts, leave: () => useWidget(null) };
}
