// Figures that answer back. The server draws the picture and says where its marks are; this follows the pointer.

import { api } from "./api.js";
import { copyButton } from "./copying.js";
import { el, fill } from "./dom.js";
import { asCss } from "./values.js";
import { View } from "./view.js";

const REACH = { mouse: 16, touch: 28 };

/** What else can be done with a point's settings. Each is its words, a function, and perhaps a test of the study. */
export const actions = [];

const parts = { header: el("header"), preview: el("div", { class: "point-preview", hidden: true }), facts: el("div"), footer: el("footer") };
const card = el("section", { class: "point card", "aria-label": "The point on the figure", hidden: true }, Object.values(parts));
const ring = el("span", { class: "point-ring", hidden: true });
const spoken = el("p", { class: "visually-hidden", "aria-live": "polite" });
let study, view, shown, pinned = false;

async function prepare() {
  document.querySelector("main").append(card, ring, spoken);
  const described = await api("page");
  if (described.preview.kind !== "values") {
    view = new View(described, "Preview of the point", null, { quiet: true });
    fill(parts.preview, view.element).hidden = false;
  }
  return described;
}

export const pairs = (className, rows) => el("dl", { class: className }, rows.map(([term, value, ends]) =>
  el("div", {}, el("dt", {}, term), el("dd", {}, el("b", {}, value), ends && el("small", {}, ` ${ends}`)))));

/** Buttons that take these settings away. */
export function takers(params, described) {
  const css = ["page", "script"].includes(described?.preview.kind);
  return [
    copyButton("JSON", "Copy as JSON", () => JSON.stringify(params(), null, 2)),
    css && copyButton("CSS", "Copy as CSS", () => asCss(described, params())),
  ];
}

function close(refocus = false) {
  if (refocus) shown?.holder.focus();
  card.hidden = ring.hidden = true;
  shown = null;
  pinned = false;
}

async function show(holder, point, pin) {
  if (shown?.point === point && pinned === pin) return;
  shown = { holder, point };
  pinned = pin;
  const described = await (study ??= prepare()).catch(() => { study = null; });
  if (shown?.point !== point) return;
  fill(parts.header, el("h3", {}, point.title),
    pinned && el("button", { class: "quiet", "aria-label": "Close", onclick: () => close(true) }, "×"));
  fill(parts.facts, point.figures.length > 0 && pairs("point-figures", point.figures), pairs("point-settings", point.settings));
  fill(parts.footer, pinned
    ? [actions.filter(([, , applies]) => applies?.(described) ?? true).map(([words, act]) => el("button", { onclick() { close(); act(point.params); } }, words)), takers(() => point.params, described)]
    : el("small", {}, "Click to keep it open, and take its settings"));
  card.classList.toggle("pinned", pinned);
  card.hidden = ring.hidden = false;
  view?.show(point.params);
  place();
}

function place() {
  if (!shown) return;
  if (!shown.holder.isConnected) return void (ring.hidden = true); // the figure was drawn again; what is open stays
  const box = shown.holder.getBoundingClientRect(), room = document.documentElement.clientWidth;
  const x = box.left + shown.point.x * box.width, y = box.top + shown.point.y * box.height;
  const { offsetWidth: width, offsetHeight: height } = card;
  const left = x + 18 + width < room - 8 ? x + 18 : x - 18 - width;
  const top = left < 8 ? (y + 18 + height < innerHeight ? y + 18 : y - 18 - height) : Math.min(y - 28, innerHeight - height - 8);
  Object.assign(ring.style, { left: `${x + scrollX}px`, top: `${y + scrollY}px` });
  Object.assign(card.style, { left: `${(left < 8 ? (room - width) / 2 : left) + scrollX}px`, top: `${Math.max(top, 8) + scrollY}px` });
}

addEventListener("resize", place);
addEventListener("keydown", ({ key }) => key === "Escape" && shown && close(pinned));
addEventListener("pointerdown", ({ target }) => pinned && !card.contains(target) && !target.closest?.(".pointable") && close());

/** The picture of a reply from `plot`. Its marks answer the pointer, a finger, and the arrow keys. */
export async function pointable({ image, description, width, height, points }) {
  const picture = el("img", { src: image, alt: description, width, height, draggable: "false" });
  await picture.decode();
  if (!points.length) return picture;
  const inOrder = [...points].sort((a, b) => a.x - b.x || a.y - b.y);

  function nearest({ clientX, clientY, pointerType }) {
    const box = picture.getBoundingClientRect();
    let found = null, least = REACH[pointerType] ?? REACH.mouse;
    for (const point of points) { // later marks lie on top
      const distance = Math.hypot(box.left + point.x * box.width - clientX, box.top + point.y * box.height - clientY);
      if (distance <= least + 0.5) [found, least] = [point, distance];
    }
    return found;
  }

  const holder = el("div", {
    class: "pointable", tabindex: 0, role: "group", "aria-label": "Figure. The arrow keys go through its points, and Enter takes one.",
    onpointermove(event) {
      const point = nearest(event);
      holder.style.cursor = point ? "pointer" : "";
      if (pinned || event.pointerType === "touch") return;
      if (point) show(holder, point, false);
      else close();
    },
    onpointerleave: () => pinned || close(),
    onclick(event) {
      const point = nearest(event);
      if (point) show(holder, point, true);
      else close();
    },
    onkeydown(event) {
      const at = inOrder.indexOf(shown?.point), last = inOrder.length - 1;
      const next = { ArrowRight: Math.min(at + 1, last), ArrowLeft: at < 0 ? last : Math.max(at - 1, 0), Home: 0, End: last }[event.key];
      if (event.key === "Enter" && at >= 0) parts.footer.querySelector("button")?.focus();
      else if (next === undefined) return;
      else {
        const point = inOrder[next];
        show(holder, point, true);
        spoken.textContent = [point.title, ...[...point.figures, ...point.settings].map((each) => each.join(" "))].join(". ");
      }
      event.preventDefault();
    },
  }, picture);
  return holder;
}
