// The one owner of the answer page's keyboard and focus. A button's `aria-keyshortcuts` makes its key work.

import { clickOf, isEcho } from "./clicks.js";

const main = document.querySelector("main");
const TEXT = "select, textarea, input:not([type=range], [type=radio], [type=checkbox])";
const ARROWS = { ArrowLeft: "stepDown", ArrowDown: "stepDown", ArrowRight: "stepUp", ArrowUp: "stepUp" };
const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
let owner = {};

/** Gives the keyboard to a widget. `focus` is its control for arrows and typing; `onkey(key)` is true if it took the key. */
export function handTo(widget) {
  owner = widget ?? {};
  refocus();
}

export function refocus() {
  if (document.querySelector("dialog")) return;
  // On a phone, a text field with the focus would bring up a keyboard over the question.
  const control = owner.focus && (hasKeyboard || !owner.focus.matches(TEXT)) ? owner.focus : null;
  (control ?? main.querySelector("h1"))?.focus({ preventScroll: true });
}

/** Whether it did something. */
function press({ key, repeat, ctrlKey, metaKey, altKey }) {
  if (repeat || ctrlKey || metaKey || altKey || !key || document.querySelector("dialog")) return false;
  if (owner.onkey?.(key)) return true;
  const button = [...main.querySelectorAll(`[aria-keyshortcuts~="${CSS.escape(key)}" i]`)].find((each) => !each.closest("[hidden]"));
  button?.click();
  return Boolean(button);
}

/** A key that a preview did not want. */
export function pressInPreview(event) {
  if (Object.hasOwn(ARROWS, event.key) && owner.focus?.type === "range") {
    owner.focus[ARROWS[event.key]]();
    owner.focus.dispatchEvent(new Event("input"));
    refocus();
  } else if (press(event)) refocus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" || key === " ") {
    if (event.repeat && target.matches("button, input")) event.preventDefault(); // a held key answers once
    if (target.matches("button, a")) return;
  }
  // No number begins with U or S, so those work in a form that is still blank. The s of "5 s" skips nothing.
  const isBlank = target.matches("[data-number]") && [...target.form.querySelectorAll("[data-number]")].every((each) => !each.value);
  if (target.matches(TEXT) && !(isBlank && /^\p{L}$/u.test(key))) return;
  if (!press(event)) return;
  event.preventDefault();
  refocus();
});

addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("main")) return;
  // A label passes its click on to its input.
  if (!event.target.matches("label") && isEcho(clickOf(event) ?? {})) {
    event.preventDefault();
    event.stopPropagation();
  }
  // Left on a button that was clicked, the focus would turn the next Enter into another press of it.
  if (event.target.closest("button:not(form *)")) refocus();
}, true);
