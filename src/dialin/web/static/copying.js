// Buttons that copy to the clipboard.

import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { asCss } from "./values.js";
import { t } from "./words.js";

export function copyButton(text, label, content) {
  const button = el("button", { "aria-label": label, "aria-live": "polite", async onclick() {
    try {
      await navigator.clipboard.writeText(content());
      fill(button, icon("check"), t("Copied"));
      setTimeout(() => fill(button, icon("copy"), text), 1500);
    } catch {
      prompt(t("Copy this:"), content()); // a page served over plain HTTP has no clipboard
    }
  } }, icon("copy"), text);
  return button;
}

export const codeCard = (code) => el("div", { class: "code card" },
  el("span", { class: "muted" }, t("Your completion code")), el("strong", {}, code), copyButton(t("Copy"), t("Copy the code"), () => code));

export const copyButtons = (study, params) => el("div", { class: "copies" },
  copyButton("JSON", t("Copy as JSON"), () => JSON.stringify(params(), null, 2)),
  copyButton("CSS", t("Copy as CSS"), () => asCss(study, params())));
