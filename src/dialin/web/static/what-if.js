// Sliders for every parameter, and what the model expects at them.

import { api } from "./api.js";
import { el, fill } from "./dom.js";
import { actions, takers } from "./pointing.js";
import { View } from "./view.js";

const STOPS = 1000;
const round = (value) => Number(value.toPrecision(12));

/** A control for one parameter, with `get` and `set`. */
function control(parameter, moved) {
  const { name, values, low, high, log, unit } = parameter, step = parameter.step ?? (parameter.integer ? 1 : 0);
  if (values && !parameter.ordered) {
    const select = el("select", { "aria-label": name, onchange: () => moved(name, values[select.selectedIndex]) },
      values.map((value) => el("option", {}, String(value))));
    return { element: el("label", { class: "knob" }, el("span", {}, name), select), set: (value) => { select.selectedIndex = values.indexOf(value); } };
  }
  const scale = log ? Math.log : Number, unscale = log ? Math.exp : Number;
  const stops = values ? values.length - 1 : step && !log ? Math.min(Math.round((high - low) / step), STOPS) : STOPS;
  function valueAt(stop) {
    if (values) return values[stop];
    const value = unscale(scale(low) + (stop / stops) * (scale(high) - scale(low)));
    const size = step || 10 ** Math.floor(Math.log10((log ? value : high - low) / 200));
    const tidy = step ? low + Math.round((value - low) / step) * step : Math.round(value / size) * size;
    return Math.min(Math.max(round(tidy), low), high);
  }
  const shown = el("b");
  const slider = el("input", { type: "range", min: 0, max: stops, "aria-label": name, oninput: () => moved(name, valueAt(slider.valueAsNumber)) });
  return {
    element: el("label", { class: "knob" }, el("span", {}, name), shown, slider),
    set(value, isMoving) {
      if (!isMoving) slider.value = values ? values.indexOf(value) : (stops * (scale(value) - scale(low))) / (scale(high) - scale(low));
      const text = typeof value === "number" && !step ? Number(value.toPrecision(5)) : value;
      slider.ariaValueText = shown.textContent = `${text}${unit ? ` ${unit}` : ""}`;
    },
  };
}

/** A prediction on the scale of the results so far, with its interval and the limits. */
function gauge({ name, value, low, high, words, seen, limits, level, within_limits: isWithin }) {
  const ends = [...seen, ...limits.map((limit) => limit.at), ...(level ? [level[1]] : [])];
  const margin = (Math.max(...ends) - Math.min(...ends)) * 0.15 || Math.abs(ends[0]) * 0.15 || 1;
  const [first, last] = [Math.min(...ends) - margin, Math.max(...ends) + margin];
  const at = (number) => `${100 * Math.min(Math.max((number - first) / (last - first), 0), 1)}%`;
  const span = (className, from, to) => el("i", { class: className, style: `left: ${at(from)}; right: calc(100% - ${at(to)})` });
  return el("div", { class: isWithin ? "gauge" : "gauge past" },
    el("p", {}, el("span", {}, name), el("b", {}, words[0]), words[1] && el("small", {}, `95%: ${words[1]}`)),
    el("div", { class: "scale", "aria-hidden": "true" }, span("seen", ...seen), span("interval", low, high),
      level && el("i", { class: "limit level", style: `left: ${at(level[1])}` }),
      limits.map((limit) => el("i", { class: "limit", style: `left: ${at(limit.at)}` })), el("i", { class: "value", style: `left: ${at(value)}` })),
    level && el("small", {}, `${level.join(": ")}${limits.length ? ". " : ""}`),
    limits.length > 0 && el("small", { class: "limits" }, `${isWithin ? "Limit" : "Past the limit"}: ${limits.map((limit) => limit.name).join(", ")}`));
}

/**
 * Fills a card that has a header. `update` takes the reply for "dashboard/sliders", whenever the study changes.
 * `whose` gives the person, `onadded` is told of a new trial, and `onproblem` of an error.
 */
export function whatIf(section, { whose = () => null, onadded, onproblem }) {
  const knobs = el("div", { class: "knobs" }), gauges = el("div", { class: "gauges" });
  const preview = el("div", { class: "point-preview", hidden: true }), footer = el("footer");
  const refusal = el("p", { class: "error", role: "alert", hidden: true });
  let controls = new Map(), offered, best, params, legal, wanted, view, isAsking = false, isTouched = false;
  section.classList.add("what-if");
  section.firstElementChild.append(el("button", { class: "quiet", onclick: () => go(best, false) }, "Back to the best"));
  section.append(el("div", { class: "what-if-body" }, knobs, el("div", { class: "expected" }, preview, gauges, refusal, footer)));

  // Only the latest position is asked about, so a fast drag builds no queue.
  async function ask() {
    isAsking = true;
    for (let request; (request = wanted);) {
      wanted = null;
      try {
        const reply = await api("dashboard/what-if", { body: { ...request, person: whose() } });
        legal = reply.params;
        if (!wanted) set(reply.sliders, request.moved);
        fill(gauges, reply.outcomes.map(gauge), reply.broken.map((rule) => el("p", { class: "error" }, `This breaks the rule ${rule}`)));
        view?.show(legal, !request.moved);
      } catch (error) {
        onproblem(error);
      }
    }
    isAsking = false;
  }

  function set(values, moving) {
    params = values;
    for (const [name, each] of controls) each.set(params[name], name === moving);
  }

  function go(values, touched, moved) {
    isTouched = touched;
    if (moved) refusal.hidden = true;
    // Each element of a vector has a slider of its own.
    const columns = Object.entries(values ?? {}).flatMap(([name, value]) => (Array.isArray(value) ? value.map((each, index) => [`${name}[${index}]`, each]) : [[name, value]]));
    set({ ...params, ...Object.fromEntries(columns) }, moved);
    wanted = { params, moved };
    if (!isAsking) ask();
  }

  // Asked, not added, so that the study holds it to its ranges, steps and limits.
  function tryNext(values) {
    refusal.hidden = true;
    return api("ask", { body: { fixed: values, person: whose() } }).then(onadded, (error) => {
      Object.assign(refusal, { hidden: false, textContent: error.message }).scrollIntoView({ block: "nearest" });
    });
  }
  actions.push(["Try next", tryNext, (study) => study?.options === 1], ["What if…", (values) => {
    go(values, true);
    section.scrollIntoView({ block: "nearest" });
    (knobs.querySelector("input, select") ?? section.querySelector("button")).focus({ preventScroll: true });
  }]);

  async function prepare() {
    const study = await api("page");
    if (study.preview.kind !== "values") {
      view = new View(study, "Preview of these settings", null, { quiet: true });
      fill(preview, view.element).hidden = false;
    }
    const isSingle = study.options === 1;
    fill(footer, isSingle && el("button", { onclick: () => tryNext(legal) }, "Try next"), takers(() => legal, study));
  }

  let prepared;
  return {
    async update(reply) {
      await (prepared ??= prepare());
      best = reply.params;
      if (offered !== (offered = JSON.stringify(reply.parameters))) {
        controls = new Map(reply.parameters.map((each) => [each.name, control(each, (name, value) => go({ [name]: value }, true, name))]));
        fill(knobs, [...controls.values()].map((each) => each.element));
      }
      go(isTouched ? { ...best, ...params } : best, isTouched);
    },
  };
}
