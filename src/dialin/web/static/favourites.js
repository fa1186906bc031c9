// A strip of settings to start from, as pictures. Only those in sight have a preview running.

import { el, fill } from "./dom.js";
import { View } from "./view.js";
import { t } from "./words.js";

/** `starts` have a `title` and `params`. `choose(params)` is called at once for the first. */
export function startStrip(study, starts, choose) {
  const live = new Map();
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      const { title, params } = starts[pictures.indexOf(target)];
      live.get(target)?.close();
      live.set(target, isIntersecting ? new View(study, title, null, { quiet: true }) : null);
      fill(target, live.get(target)?.element);
      live.get(target)?.show(params);
    }
  });
  const pictures = starts.map(() => el("div", { class: "picture", inert: true }));
  const element = el("div", { class: "starts", role: "radiogroup", "aria-label": t("Start from") }, starts.map(({ title, params }, index) => (
    el("div", {}, pictures[index], el("label", {}, el("input", { type: "radio", name: "start", checked: !index, onclick: () => choose(params) }), title)))));
  pictures.forEach((picture) => watcher.observe(picture));
  choose(starts[0]?.params ?? {});
  return { element, close() { watcher.disconnect(); live.forEach((view) => view?.close()); } };
}
