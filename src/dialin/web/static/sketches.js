// Small pictures of what lies along a slider or across a pad, so that one knows where to drag.

import { el, fill } from "./dom.js";
import { canvasOf, Studio } from "./studio.js";

/** Room for `count` of them. It stays empty unless the preview is a script that draws on a canvas. */
export function sketches(study, view, count) {
  const element = el("div", { class: "sketches", "aria-hidden": "true" });
  let studio, wanted, isWorking = false;

  async function work() {
    if (isWorking || !wanted || !view.hasCanvas) return;
    isWorking = true; // and so it stays, if the preview fails
    studio ??= new Studio(study.preview, 160, 120);
    const settingsOf = wanted, pictures = [];
    for (let index = 0; index < count && wanted === settingsOf; index++) {
      const params = await settingsOf(index).catch(() => null);
      if (params) pictures.push(canvasOf((await studio.take(params, { size: [128, 96] })).pictures[0]));
    }
    if (wanted === settingsOf) {
      wanted = null;
      if (pictures.length === count) fill(element, pictures).classList.add("fresh");
    }
    isWorking = false;
    await work();
  }
  view.addEventListener("change", () => work().catch(() => fill(element)));

  /** `settingsOf(index)` is async. They are drawn once the view has been. */
  function show(settingsOf) {
    wanted = settingsOf;
    element.classList.remove("fresh");
  }
  return { element, show, close: () => studio?.close() };
}
