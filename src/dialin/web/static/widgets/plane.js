// A pad that the preview follows, or, where drawing is too slow for that, a grid that zooms in on a click.

import { api, request } from "../api.js";
import { screenChanged } from "../clicks.js";
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { numberField } from "../numbers.js";
import { sketches } from "../sketches.js";
import { Studio } from "../studio.js";
import { done, keycap, listField, upTo } from "../widget-parts.js";
import { t } from "../words.js";

// Places are in steps. Two clicks on the grid reach every edge.
const STEPS = 50, MIDDLE = STEPS / 2, SPACINGS = [18, 7], CENTRE = 4;
const SLOW_MS = 150;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const within = (step) => Math.min(Math.max(Math.round(step), 0), STEPS);
const around = ([u, v], index, spacing) => [u + ((index % 3) - 1) * spacing, v + (Math.floor(index / 3) - 1) * spacing];

/** Whether pictures come too slowly to follow a drag. The quicker of two counts, as the first also loads things. */
async function isSlow({ preview }, corners) {
  if (preview.kind === "url") return !/\.(wav|mp3|ogg|m4a|flac)($|[?#])/i.test(preview.url);
  if (!["python", "script"].includes(preview.kind)) return false;
  const studio = preview.kind === "script" && new Studio(preview, 640, 480);
  try {
    for (const params of corners.slice(0, 2)) {
      const start = performance.now();
      const reply = await (studio ? studio.take(params, { size: [1, 1] }) : request("preview", { body: { params } }));
      if (performance.now() - start < SLOW_MS || reply.headers?.get("Content-Type").startsWith("audio")) return false;
    }
    return true;
  } catch {
    return false; // the view will say what is wrong
  } finally {
    if (studio) studio.close();
  }
}

export function widget(study, _, submit) {
  let settingsAt, place, zooms, isGrid, deciding;

  // The pad's preview is the grid's middle one, so that a change between them loads nothing again.
  const cell = (index) => study.view(t("Option {letter}", { letter: index + 1 }), (event) => isGrid && pick(index, event));
  const main = cell(CENTRE), views = [main], cells = new Map([[CENTRE, main]]);
  const cards = upTo(9).map((index) => el("div", { class: "option card" }, index === CENTRE && main.element,
    el("button", { class: "pick", "aria-label": t("Choose {letter}", { letter: index + 1 }), "aria-keyshortcuts": index + 1,
      onclick: (event) => isGrid && pick(index, event) }, el("span", { class: "letter" }, String(index + 1)))));

  const map = sketches(study, main, 9), thumb = el("div", { class: "thumb" });
  const drag = ({ clientX, clientY }) => {
    const { left, top, width, height } = pad.getBoundingClientRect();
    move([(STEPS * (clientX - left)) / width, (STEPS * (clientY - top)) / height]);
  };
  const pad = el("div", { class: "pad", tabindex: 0, role: "slider", "aria-label": t("Place on the pad"), "aria-valuemin": 0, "aria-valuemax": 100,
    onpointerdown(event) { pad.setPointerCapture(event.pointerId); drag(event); },
    onpointermove: (event) => pad.hasPointerCapture(event.pointerId) && drag(event),
    onkeydown(event) {
      if (event.altKey || event.metaKey || !nudge(event.key, event.shiftKey ? 1 : 2)) return;
      event.preventDefault();
      event.stopPropagation();
    } }, map.element, thumb);
  const side = el("div", { class: "side" }, pad, done((event) => send(place, event), t("This is best")));
  const element = el("div", { class: "plane", tabindex: -1 }, el("div", { class: "stage" }, cards), side);

  const hint = el("span", { "aria-live": "polite" });
  const out = el("button", { "aria-keyshortcuts": "Backspace -", onclick: () => zoom(zooms.slice(0, -1)) }, icon("undo"), t("Zoom out"));
  const swap = el("button", { "aria-keyshortcuts": "G", onclick() { arrange(!isGrid); zoom([[MIDDLE, MIDDLE]]); } });
  const isOpen = () => !element.closest(":disabled");
  const send = ([u, v], event, card) => submit([u / STEPS, v / STEPS], event, card);

  function mark(to) {
    place = to.map(within);
    const [across, down] = place.map((step) => Math.round((100 * step) / STEPS));
    Object.assign(thumb.style, { left: `${across}%`, top: `${down}%` });
    Object.assign(pad, { ariaValueNow: across, ariaValueText: t("{across}% across, {down}% down", { across, down }) });
  }

  function move(to) {
    if (!isOpen() || `${to.map(within)}` === `${place}`) return;
    mark(to);
    const there = place;
    main.show(() => settingsAt(there), false);
  }

  function nudge(key, steps) {
    if (isGrid || !Object.hasOwn(ARROWS, key)) return false;
    move(place.map((step, axis) => step + steps * ARROWS[key][axis]));
    return true;
  }

  function pick(index, event) {
    if (!isOpen() || !views.every((view) => view.seen)) return;
    const there = around(zooms.at(-1), index, SPACINGS[zooms.length - 1]);
    if (zooms.length === SPACINGS.length) send(there, event, cards[index]);
    else zoom([...zooms, there]);
  }

  function zoom(next) {
    zooms = next;
    screenChanged();
    mark(zooms.at(-1));
    out.hidden = zooms.length === 1;
    fill(hint, !isGrid ? t("Drag on the pad.") : out.hidden ? t("Pick the nearest, to zoom in on it.") : t("Now pick the best."));
    for (const [index, view] of cells) {
      const there = around(place, index, SPACINGS[zooms.length - 1]);
      view.show(() => settingsAt(there));
    }
  }

  function arrange(asGrid) {
    element.classList.toggle("grid", (side.hidden = isGrid = asGrid));
    fill(swap, icon(isGrid ? "adjust" : "grid"), isGrid ? t("Use a pad") : t("Use a grid"), keycap("G"));
    cards[CENTRE].lastChild.hidden = !isGrid;
    for (const index of upTo(9).filter((each) => each !== CENTRE)) {
      cells.get(index)?.close();
      cells.get(index)?.element.remove();
      cells.delete(index);
      cards[index].hidden = !isGrid;
      if (!isGrid) continue;
      cells.set(index, cell(index));
      cells.get(index).addEventListener("change", () => main.dispatchEvent(new Event("change")));
      cards[index].prepend(cells.get(index).element);
    }
    views.splice(0, 9, ...cells.values());
  }

  function show({ trial }) {
    const lines = new Map();
    const line = (v) => api(`trials/${trial.id}/line`, { query: { steps: STEPS, v: v / STEPS, person: study.person } }).catch((error) => { lines.delete(v); throw error; });
    settingsAt = async ([u, v]) => (await (lines.has(v) ? lines : lines.set(v, line(v))).get(v))[u];
    map.show((index) => settingsAt(around([MIDDLE, MIDDLE], index, SPACINGS[0])));
    if (deciding === null) return zoom([[MIDDLE, MIDDLE]]);
    deciding ??= isSlow(study, trial.options).then((slow) => { deciding = null; arrange(slow); zoom([[MIDDLE, MIDDLE]]); });
    main.show(() => new Promise(() => {})); // it waits, until the next show
  }

  // The pad is hidden beside a grid, and the question's own element then takes the focus.
  const focus = { matches: () => false, focus: (options) => (isGrid ? element : pad).focus(options) };
  arrange(false);
  out.hidden = true;
  return { focus, onkey: (key) => nudge(key, 2), element, views, show, hint, close: map.close, extras: [out, swap], question: t("Where do you like it best?") };
}

export const fields = ({ answer }) => listField([
  numberField("Across, from 0 (A) to 1 (B)", answer?.[0]), numberField("Down, from 0 (A) to 1 (C)", answer?.[1])]);
