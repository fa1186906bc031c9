// The answer page's plain screens.

import { screenChanged } from "./clicks.js";
import { el, fill } from "./dom.js";
import { handTo } from "./keys.js";
import { t } from "./words.js";

export const main = document.querySelector("main");
export const muted = (text) => el("p", { class: "muted" }, text);
export const buttons = (...children) => el("div", { class: "buttons" }, children);

// It has a place of its own above every screen, where it covers nothing.
const notice = el("p", { class: "notice", role: "alert", hidden: true });

export function say(text) {
  const isNew = text && (notice.hidden || notice.textContent !== text);
  notice.hidden = !text;
  if (!isNew) return;
  fill(notice, text);
  scrollTo(0, 0);
}

/** Puts a new screen on the page, to be read from the top. */
export function screen(className, ...content) {
  main.className = className;
  delete main.dataset.trial;
  fill(main, notice, content);
  scrollTo(0, 0);
  screenChanged();
}

/** A card alone on the page. */
export function sheet(title, ...content) {
  screen("", el("div", { class: "sheet card" }, el("h1", { tabindex: -1 }, title), content));
  main.ariaBusy = false;
  handTo();
}

/** Text that the server formatted, and in which it let no markup through. */
export const prose = (html) => Object.assign(el("div", { class: "prose" }), { innerHTML: html });

/** Resolves with whether they agree. Either answer takes both buttons away. */
export function agreement(consent, ...more) {
  return new Promise((resolve) => {
    const answer = (agrees) => () => { sheet(t("One moment…")); resolve(agrees); };
    sheet(t("Before you begin"), prose(consent), more, buttons(
      el("button", { class: "primary large", onclick: answer(true) }, t("I agree")),
      el("button", { class: "large", onclick: answer(false) }, t("I do not agree"))));
  });
}

/** After "I do not agree". They may have agreed meanwhile, in another tab. */
export function declined(hasAgreed) {
  if (hasAgreed) sheet(t("You agreed earlier"), muted(t("That was recorded, with any answers that you gave. To have it erased, write to the researcher.")));
  else sheet(t("You have not joined"), muted(t("Nothing that you did here was recorded. You can close this page.")));
}

/** Resolves with whether they press the button with these words. */
export function confirmed(title, text, words) {
  return new Promise((resolve) => {
    const dialog = el("dialog", { class: "card sheet", "aria-label": title, onclose() { dialog.remove(); resolve(Boolean(dialog.returnValue)); } },
      el("h2", {}, title), muted(text), buttons(
        el("button", { onclick: () => dialog.close() }, t("Cancel")),
        el("button", { class: "primary", onclick: (event) => event.detail < 2 && dialog.close("yes") }, words)));
    document.body.appendChild(dialog).showModal();
  });
}
