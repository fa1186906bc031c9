// Taking the result away: as a file at full size, or beside where it began.

import { api, name, request } from "./api.js";
import { el, save } from "./dom.js";
import { icon } from "./icons.js";
import { refocus } from "./keys.js";
import { say } from "./sheets.js";
import { canvasOf, Studio } from "./studio.js";
import { View } from "./view.js";
import { t } from "./words.js";

const WINDOW = [2400, 1800], MOMENT_MS = 2000;

async function file({ preview }, params) {
  if (preview.kind === "python") {
    const response = await request("preview", { body: { params } });
    return [response, response.headers.get("Dialin-Suffix")];
  }
  const studio = new Studio(preview, ...WINDOW);
  const { pictures } = await studio.take(params, { saving: true, moments: [MOMENT_MS] }).finally(() => studio.close());
  return [new Response(await new Promise((resolve) => canvasOf(pictures[0]).toBlob(resolve))), ".png"];
}

/** It shows once `view` has drawn something that can be saved. */
export function saveButton(study, view) {
  const button = el("button", { hidden: true, title: t("Save as a file, at full size"), async onclick() {
    button.disabled = true;
    await file(study, view.params).then(([response, suffix]) => save(response, name + suffix), (error) => say(error.message));
    button.disabled = false;
  } }, icon("save"), t("Save"));
  view.addEventListener("change", () => { button.hidden = !(view.hasCanvas || study.preview.kind === "python"); });
  return button;
}

async function compare(study, params) {
  const origin = await api("origin", { query: { person: study.person } });
  if (document.querySelector("dialog")) return;
  const views = [t("Where it began"), t("The best so far")].map((title) => new View(study, title));
  const dialog = el("dialog", { class: "comparison card", "aria-labelledby": "comparison", onclose() { views.forEach((view) => view.close()); dialog.remove(); refocus(); } },
    el("div", { class: "heading" }, el("h2", { id: "comparison" }, t("Before and after")),
      el("button", { class: "quiet", "aria-label": t("Close"), autofocus: true, onclick: () => dialog.close() }, icon("close"))),
    views.map((view) => el("section", {}, el("div", { class: "heading" }, el("h3", {}, view.title), saveButton(study, view)), view.element)));
  document.body.appendChild(dialog).showModal();
  views[0].show(origin);
  views[1].show(params);
}

export const resultButtons = (study, view) => el("div", { class: "copies" }, saveButton(study, view),
  el("button", { "aria-haspopup": "dialog", onclick: () => compare(study, view.params).catch((error) => say(error.message)) }, icon("compare"), t("Compare")));
