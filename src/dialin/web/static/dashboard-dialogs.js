// The dashboard's dialogs: correct an answer, forget a person, invite participants.

import { api } from "./api.js";
import { copyButton } from "./copying.js";
import { refresh } from "./dashboard-live.js";
import { el } from "./dom.js";

/** It stays open, with the server's reason, if `submit` is refused. */
function open(title, content, button, submit) {
  const opener = document.activeElement, section = opener.closest("section");
  const alert = el("p", { class: "error", role: "alert", hidden: true });
  const leave = el("button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");
  const form = el("form", { async onsubmit(event) {
    event.preventDefault();
    if (!submit || form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await submit();
      dialog.close();
      refresh(true);
    } catch (error) {
      Object.assign(alert, { hidden: false, textContent: error.message });
    }
    form.ariaBusy = "false";
  } }, el("h2", { id: "dialog-title" }, title), content, alert, el("footer", {}, leave, button));
  const dialog = el("dialog", { class: "card", "aria-labelledby": "dialog-title", onclose() {
    dialog.remove();
    if (!opener.isConnected) section?.querySelector("h2").focus(); // its row was redrawn meanwhile
  } }, form);
  document.body.appendChild(dialog).showModal();
}

/** `kind` is the module of the trial's kind of feedback. */
export function correct(trial, kind, outcomes) {
  const { element, read } = kind.fields(trial, outcomes);
  open(`Correct trial ${trial.id}`, [element, el("p", { class: "muted" }, "The log keeps the earlier answer too.")],
    el("button", { class: "primary" }, "Save"), () => api(`trials/${trial.id}/correct`, { body: { answer: read() } }));
}

export function forget(person, answers) {
  open(`Forget ${person}?`,
    el("p", {}, `This erases their ${answers === 1 ? "answer" : `${answers ?? "own"} answers`} and all else about them. It cannot be undone.`),
    el("button", { class: "primary danger" }, "Erase for good"),
    () => api("forget", { body: { person } }));
}

export function exclude(person) {
  const reason = el("input", { maxlength: 200 });
  open(`Exclude ${person}?`,
    [el("p", {}, "They leave the comparison and everyone else's model. Nothing is erased, and it can be taken back."), el("label", {}, "Reason", reason)],
    el("button", { class: "primary" }, "Exclude"),
    () => api("exclude", { body: { person, reason: reason.value.trim() || null } }));
}

export function invite(link) {
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(new URL(link).hostname);
  const copy = copyButton("Copy link", "Copy link", () => link);
  copy.className = "primary";
  open("Invite participants", [
    el("p", { class: "muted" }, "One link for everyone. Each person sees only their own questions and answers."),
    el("label", {}, "The participants' link", el("input", { readonly: true, value: link, onfocus() { this.select(); } })),
    local && el("p", { class: "muted" }, "This address works only on this computer. For others, serve with --host or --url."),
  ], copy);
}
