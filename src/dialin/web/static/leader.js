// The best so far, with its values to copy.

import { api } from "./api.js";
import { copyButtons } from "./copying.js";
import { el, fill } from "./dom.js";
import { resultButtons } from "./results.js";
import { valueList } from "./values.js";
import { View } from "./view.js";
import { t } from "./words.js";

const MOST_LISTED = 8;

export class Leader {
  #study; #view; #latest;
  #empty = el("p", { class: "muted empty" }, t("Your best settings will appear here as you answer."));
  #settled = el("span", { class: "badge", hidden: true, title: t("More answers are unlikely to gain much.") }, t("Settled"));
  #values = el("div");
  #content = el("div", { class: "content", hidden: true });

  constructor(study) {
    this.#study = study;
    this.#view = new View(study, t("The best so far"), null, { quiet: true });
    const listed = study.controls && this.#view.frame && this.#values;
    const isLong = listed && study.parameters.length > MOST_LISTED;
    fill(this.#content, this.#view.element, study.controls && resultButtons(study, this.#view),
      isLong ? el("details", {}, el("summary", { class: "muted" }, t("All {n} values", { n: study.parameters.length })), listed) : listed,
      study.controls && copyButtons(study, () => this.params));
    this.element = el("section", { class: "leader card", "aria-labelledby": "leader" },
      el("div", { class: "heading" }, el("h2", { id: "leader" }, t("Best so far")), this.#settled), this.#empty, this.#content);
  }

  async refresh({ has_answers: hasAnswers }) {
    const reply = (this.#latest = hasAnswers && api("leader", { query: { person: this.#study.person } }).catch(() => undefined));
    const best = await reply;
    if (reply !== this.#latest || best === undefined) return;
    const changed = JSON.stringify(best?.params) !== JSON.stringify(this.params);
    this.params = best?.params;
    this.#empty.hidden = Boolean(best);
    this.#content.hidden = !best;
    this.#settled.hidden = !best?.settled;
    if (!best || !changed) return;
    fill(this.#values, valueList(this.#study, best.params));
    this.#view.show(best.params);
  }
}
