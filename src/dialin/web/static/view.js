// Showing one setting: as its values, or as the study's preview in a sandboxed frame.

import { name, request, root } from "./api.js";
import { clickOf, isEcho } from "./clicks.js";
import { el, fill } from "./dom.js";
import { pressInPreview } from "./keys.js";
import { cssVariables, flat, valueList } from "./values.js";
import { t } from "./words.js";

const LOAD_MS = 30_000, AFTER_LOAD_MS = 3000, DRAW_MS = 30_000, LONGEST_PAUSE_MS = 8000;

const views = new Set();
addEventListener("message", ({ source, data }) => {
  for (const view of views) if (source && source === view.frame.contentWindow) view.receive(Object(data));
});

/** Holds every preview's animation for a moment, or lets it go on. */
export function rest(resting) {
  for (const view of views) view.post({ rest: resting });
}

// One preview sounds at a time. The others wait, and take their turns in the page's order.
let speaker;

function giveFloor(view) {
  speaker = view;
  for (const other of views) if (other !== view) other.post({ sound: "pause" });
}

function nextSpeaker() {
  if (speaker || [...views].some((view) => !view.isQuiet && view.isDrawing)) return;
  const next = [...views].find((view) => view.hasSound && !view.isQuiet);
  if (!next) return;
  next.hasSound = false;
  giveFloor(next);
  next.post({ sound: "play" });
}

// A browser has six connections to a server. Slow previews must leave some for Skip and Undo.
const lanes = [0, 0, 0].map(() => Promise.resolve());
function inLane(call) {
  const result = lanes.shift().then(call);
  lanes.push(result.catch(() => {}));
  return result;
}

export class View extends EventTarget {
  /** Whether what was last given to `show` has been drawn. The event "change" tells of each attempt. */
  seen = false;
  /** Resolves when the drawing under way, if there is one, has succeeded or failed. */
  attempt = null;
  #study; #onclick; #wish; #wanted; #retry; #failures = 0; #abandon; #loaded; #sent; #isBroken = false;
  #problem = el("p", { class: "error", role: "alert", hidden: true });
  #values = el("div");

  /** `onclick` picks it. One that is `quiet` makes a sound only when it is asked to. */
  constructor(study, title, onclick, { quiet = false } = {}) {
    super();
    this.#study = study;
    this.#onclick = onclick;
    Object.assign(this, { title, isQuiet: quiet });
    const isFramed = study.preview.kind !== "values";
    this.element = el("div", { class: `view ${isFramed ? "framed" : "plain"}`, onclick: (event) => this.seen && clickOf(event) && onclick?.(event) });
    if (isFramed) {
      this.frame = el("iframe", { title, sandbox: "allow-scripts", allow: "autoplay *; fullscreen *" });
      this.#values.className = "visually-hidden";
      this.#load();
      views.add(this);
    }
    fill(this.element, this.frame, this.#values, this.#problem);
  }

  get isDrawing() { return Boolean(this.attempt); }

  post(message) { this.frame?.contentWindow?.postMessage(message, "*"); }

  #load() {
    this.#isBroken = false;
    const loaded = (this.#loaded = deferred());
    this.frame.onload = () => setTimeout(loaded.resolve, AFTER_LOAD_MS, false); // a page of the proxy's, say
    this.frame.src = new URL(`previews/${encodeURIComponent(this.#study.preview.of ?? name)}/${this.#study.preview.key}/`, root);
  }

  /**
   * Draws these settings, or those that an async function gives, and tries again until that works.
   * `replay` starts afresh; without it, as while a slider moves, only the latest wish is kept.
   */
  show(params, replay = true, listen = false) {
    if (typeof params !== "function") this.params = params;
    this.#wish = this.#wanted = { params, replay, listen };
    this.seen = this.hasSound = false;
    this.measured = null;
    clearTimeout(this.#retry);
    if (speaker === this) speaker = null;
    if (replay) {
      this.#failures = 0;
      this.#problem.hidden = true;
      // What is on show belongs to an earlier question. The style fades it if that lasts.
      this.element.classList.add("stale");
      this.#abandon?.abort();
    }
    return (this.attempt ??= this.#catchUp());
  }

  /** Draws it again, and plays its sound. */
  replay() { return this.#wish && this.show(this.#wish.params, true, true); }

  async #catchUp() {
    let failure;
    for (let wish; (wish = this.#wanted);) {
      this.#wanted = failure = null;
      const { signal } = (this.#abandon = new AbortController());
      const abandoned = new Promise((resolve) => { signal.onabort = resolve; });
      await Promise.race([this.#draw(wish, signal), abandoned]).catch((error) => { failure = error; });
      if (this.#sent) this.#isBroken = true; // it may never finish
      this.#sent = null;
    }
    this.attempt = null;
    this.element.classList.remove("stale");
    if (this.#wish) this.#settle(failure);
    nextSpeaker();
  }

  async #draw({ params, replay, listen }, signal) {
    if (typeof params === "function") params = await params();
    signal.throwIfAborted();
    fill(this.#values, valueList(this.#study, (this.params = params)));
    if (!this.frame) return;
    if (this.#isBroken) this.#load();
    const content = await this.#content(params, signal);
    const isLoaded = await within(LOAD_MS, this.#loaded.promise);
    signal.throwIfAborted();
    this.#isBroken ||= !isLoaded;
    if (!isLoaded) throw new Error(t("It did not load."));
    const sent = (this.#sent = { ...deferred(), message: { params, replay, listen, ...content, pickable: Boolean(this.#onclick), isTask: this.#study.measures.length > 0 } });
    this.post(sent.message);
    if (!(await within(DRAW_MS, sent.promise))) throw new Error(t("It did not load."));
    if (this.#sent === sent) this.#sent = null;
  }

  async #content(params, signal) {
    const { kind, url } = this.#study.preview;
    if (kind === "python") return { blob: await inLane(async () => (await request("preview", { body: { params }, signal })).blob()) };
    if (kind === "url") return { url: url.replace(/\{([^{}]*)\}/g, (_, key) => encodeURIComponent(params[key] ?? flat(params)[key] ?? "")) };
    return { css: cssVariables(this.#study, params) };
  }

  #settle(failure) {
    this.seen = this.#problem.hidden = !failure;
    clearTimeout(this.#retry);
    if (failure) {
      fill(this.#problem, el("strong", {}, t("The preview failed, and will be tried again.")), " ", failure.message.slice(0, 600));
      this.#retry = setTimeout(() => this.show(this.#wish.params, false), Math.min(500 * 2 ** this.#failures++, LONGEST_PAUSE_MS));
    }
    this.dispatchEvent(new Event("change"));
  }

  /** What a task reports is `measured` from then on, and the event "measured" tells of it. */
  #measure(reported) {
    const { measures } = this.#study, missing = measures.filter((each) => !Number.isFinite(reported[each]));
    if (missing.length) return this.receive({ error: `The task reported no number for ${missing.join(", ")}.` });
    this.measured = Object.fromEntries(measures.map((each) => [each, reported[each]]));
    this.dispatchEvent(new Event("measured"));
  }

  receive({ ready, drawn, hasCanvas, error, sound, measured, click, key }) {
    if (ready) {
      this.#loaded.resolve(true);
      this.#loaded.promise = Promise.resolve(true);
      // The frame may have been loaded again, as it is when it moves in the page.
      if (this.#sent) this.post(this.#sent.message);
      else if (this.#wish && !this.attempt) this.show(this.#wish.params);
    }
    if (drawn) this.hasCanvas = hasCanvas;
    if (drawn) this.#sent?.resolve(true);
    if (error) {
      this.#isBroken = true;
      if (this.#sent) this.#sent.reject(new Error(error));
      else if (this.seen) this.#settle(new Error(error));
    }
    if (measured && (this.seen || this.#sent)) this.#measure(measured);
    if (sound === "begun") {
      for (const view of views) view.hasSound = false;
      giveFloor(this);
    }
    if (sound === "waiting") this.hasSound = true;
    if (sound === "ended" && speaker === this) speaker = null;
    if (sound) nextSpeaker();
    // A preview cannot answer for someone who has touched nothing.
    if (navigator.userActivation?.isActive === false) return;
    if (click && !isEcho(click) && this.seen) this.#onclick?.(click);
    if (key) pressInPreview(key);
  }

  close() {
    views.delete(this);
    if (speaker === this) speaker = null;
    this.#wish = this.#wanted = null;
    clearTimeout(this.#retry);
    this.#abandon?.abort();
  }
}

function deferred() {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}

const within = (ms, promise) => Promise.race([promise, new Promise((resolve) => setTimeout(resolve, ms, false))]);
