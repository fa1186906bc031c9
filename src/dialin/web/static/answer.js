// The page on which a person answers. The server says which screen comes next, and each step goes through the outbox.

import { connection, parameters } from "./api.js";
import { openControls } from "./controls.js";
import { describeInBackground } from "./describing.js";
import { el, fill } from "./dom.js";
import { enter } from "./entry.js";
import { icon } from "./icons.js";
import { outbox } from "./outbox.js";
import { questionScreen, tool } from "./question.js";
import { agreement, buttons, declined, main, muted, say, sheet } from "./sheets.js";
import { STAGES } from "./stages.js";
import { Store } from "./store.js";
import { View } from "./view.js";
import { t } from "./words.js";

async function run(study) {
  let sending = Promise.resolve(), shown, cleanUp;
  study.view = (...details) => new View(study, ...details);

  const question = questionScreen(study, take);
  const count = el("span", { role: "status" });
  const bar = el("progress", { "aria-label": t("Progress"), hidden: true });
  const order = study.orders && el("select", { "aria-label": "Conditions", hidden: study.orders.length < 2 }, study.orders.map((each) => el("option", {}, each.join(" → "))));
  const changeId = study.changeId && study.changeId();
  const adjust = el("button", { "aria-haspopup": "dialog", hidden: true, onclick() {
    openControls(study, question.starts(), take).catch((error) => say(error.message));
  } }, icon("adjust"), t("Adjust"));
  const send = outbox(connection, study, (isKeeping) => say(isKeeping
    ? t("The server cannot be reached. Your answer is kept, and will be sent.") : t("The server cannot be reached. Trying again…")), parameters);

  /** Steps go one at a time. Gives the server's complaint, if it has one. */
  function take(step) {
    main.ariaBusy = true;
    return (sending = sending.then(async () => {
      main.ariaBusy = true;
      const { state, refused } = await send(step);
      const complaint = refused?.kind === "Conflict" ? t("That question was already dealt with, perhaps in another tab.") : refused?.message;
      say(complaint ?? (!state.answered && study.warning));
      await show(state);
      return complaint;
    }).catch(giveUp));
  }

  async function consent() {
    if (await agreement(study.consent)) take({ do: "consent" });
    else declined((await send()).state.screen !== "consent");
  }

  /** It is drawn once, so that a refusal leaves what was typed. */
  function showStage(state) {
    const store = new Store(connection.base, "sessionStorage"), label = `draft ${study.outbox} ${state.stage}`;
    const draft = { get: () => (study.orders ? null : store.get(label)), set: (value) => store.set(label, value) };
    let isSending = false;
    async function goOn(result) {
      if (isSending) return;
      isSending = true;
      if (!(await take({ do: "continue", stage: state.stage, ...result }))) draft.set(null);
      isSending = false;
    }
    cleanUp = STAGES[state.screen](study, state, goOn, draft);
    main.dataset.stage = state.stage ?? "end";
  }

  async function show(state) {
    const { screen, answered, questions: total, stage, stages } = state;
    const isStage = study.has_stages && Object.hasOwn(STAGES, screen), before = shown;
    const progress = total ? t("Question {n} of {total}", { n: answered + 1, total }) : t("Question {n}", { n: answered + 1 });
    fill(count, screen === "question" ? progress : screen !== "consent" && !isStage && t("{n} answered", { n: answered }));
    const share = stages ? (stage - 1 + (total ? answered / total : 0)) / stages : screen === "end" ? 1 : total && answered / total;
    Object.assign(bar, { hidden: !(total || stages), value: share || 0 });
    if (order) order.selectedIndex = state.order ?? 0;
    adjust.hidden = !study.controls || !state.is_tuning;
    if (changeId) changeId.hidden = answered > 0 || stage > 1 || screen === "end";
    shown = isStage ? `${screen} ${stage}` : null;
    if (shown && shown === before) return void (main.ariaBusy = false);
    cleanUp?.();
    cleanUp = null;
    delete main.dataset.stage;
    if (!isStage && screen !== "consent") return question.show(state);
    await question.leave();
    if (isStage) showStage(state);
    else consent().catch(giveUp);
  }

  if (order) {
    main.before(el("aside", { class: "rehearsal", "aria-label": "Walk-through" }, el("span", {}, "A walk-through: nothing is kept."), order,
      el("button", { onclick: () => take({ do: "restart", order: order.selectedIndex }).then(() => location.reload()) }, "Start again"),
      el("button", { onclick: () => take({ do: "leap" }) }, "Next stage"), el("a", { href: "dashboard" }, "Dashboard")));
  }
  document.querySelector(".topbar").append(...[
    el("div", { class: "progress muted" }, count, bar),
    study.controls && study.newVisitor && !study.questions && !study.has_stages && tool(t("New visitor"), "person", null, study.newVisitor),
    study.role === "owner" && el("a", { class: "button quiet", href: "dashboard" }, icon("chart"), el("span", {}, "Dashboard")),
    adjust,
  ].filter(Boolean));
  if (changeId) main.after(el("footer", { class: "whose" }, changeId));
  await take();
  if (study.controls && study.preview.kind !== "values") describeInBackground();
}

function giveUp(error) {
  say(null);
  document.querySelector("dialog")?.close();
  for (const part of document.querySelectorAll(".topbar > :not(.brand), .whose")) part.remove();
  const again = el("button", { onclick: () => location.reload() }, t("Try again"));
  if (error.kind === "Withdrawn") sheet(t("You are no longer in this study"), muted(t("Your answers were erased, and this link has ended with them.")));
  else if (error.status === 401) sheet(t("This link does not work"), muted(t("Open the whole link that you were given, including the part after #.")));
  else sheet(t("This study cannot go on"), muted(error.message), buttons(again, error.remedy));
}

enter().then(run).catch(giveUp);
