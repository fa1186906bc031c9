import { api } from "../api.js";
import { el } from "../dom.js";
import { numberField } from "../numbers.js";
import { sketches } from "../sketches.js";
import { done, row, single } from "../widget-parts.js";
import { t } from "../words.js";

const SKETCHES = 7;

export function widget(study, _, submit) {
  let line;
  const input = el("input", { type: "range", min: 0, max: 100, "aria-label": t("Position between the two ends"), oninput() {
    const points = line, place = input.value;
    parts.views[0].show(async () => (await points())[place], false);
  } });
  const scale = el("div", { class: "scale" }, input);
  const send = done((event) => submit(input.value / 100, event), t("This is best"));
  const parts = single(study, t("Slide to what you like best"), row(scale, send), ({ trial }) => {
    let points;
    input.value = 50;
    line = () => (points ??= api(`trials/${trial.id}/line`, { query: { person: study.person } }).catch((error) => { points = null; throw error; }));
    line().catch(() => {}); // the view asks again if it has to
    strip.show(async (index) => (await line())[Math.round((100 * (index + 0.5)) / SKETCHES)]);
  });
  const strip = sketches(study, parts.views[0], SKETCHES);
  scale.prepend(strip.element);
  return { ...parts, focus: input, close: strip.close };
}

export const fields = ({ answer }) => numberField("Position, from 0 (A) to 1 (B)", answer);
