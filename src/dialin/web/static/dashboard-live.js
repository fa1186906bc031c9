// Keeps the dashboard's panels current, one request at a time, and only those that can be seen.

import { api, token } from "./api.js";
import { byId } from "./dom.js";

const BEAT = 1000;
const panels = [];
let version = null, rested = true, working = false, again = false, timer, greet;

const live = byId("live");
const alert = byId("problem");

export function problem(error) {
  Object.assign(alert, { hidden: !error, textContent: error?.message ?? "" });
}

/** `show` gets the reply for `path` and `query()` whenever that or the study changes while `element` is in sight. */
export function panel(element, path, query, show) {
  panels.push({ element, path, query, show });
}

function inSight(element) {
  if (!element) return true;
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > -100 && top < innerHeight + 200;
}

/** What the owner asked for comes at once. What merely went out of date waits until the server has rested. */
async function update(each, mayRenew) {
  if (!inSight(each.element)) return;
  const query = each.query(), asked = JSON.stringify(query), at = version;
  const changed = asked !== each.asked;
  if (!changed && (each.version === at || !mayRenew)) return;
  if (changed) each.element?.setAttribute("aria-busy", true);
  try {
    await each.show(await api(each.path, { query }));
  } catch (error) {
    if (error.passing || error.status === 401) throw error;
    problem(error);
  }
  Object.assign(each, { asked, version: at });
  each.element?.removeAttribute("aria-busy");
}

async function beat() {
  const pulse = await api("dashboard/pulse");
  if (pulse.version !== version) problem(null);
  version = pulse.version;
  greet(pulse);
  const mayRenew = rested || pulse.wait === 0;
  rested = false;
  for (const each of panels) await update(each, mayRenew);
}

/** Look now. After the owner's own change, pass true: every panel is then renewed without waiting. */
export async function refresh(changedByOwner = false) {
  if (changedByOwner) for (const each of panels) each.asked = null;
  rested ||= changedByOwner;
  if (working) return void (again = true);
  clearTimeout(timer);
  working = true;
  try {
    if (!document.hidden) await beat();
    say("Live");
  } catch (error) {
    if (!error.passing && [401, 403, 404].includes(error.status)) return refuse(error.status);
    say("Reconnecting…");
  }
  working = false;
  timer = setTimeout(refresh, again ? 0 : BEAT);
  again = false;
}

function say(words) {
  if (live.textContent !== words) Object.assign(live, { textContent: words, className: words === "Live" ? "muted" : "muted lost" });
}

function refuse(status) {
  live.textContent = "";
  problem(new Error(status === 404
    ? "This server does not serve that study."
    : "The dashboard needs the owner's link. Open the one that the server printed when it started."));
}

export function start(onPulse) {
  if (!token) return refuse(401);
  greet = onPulse;
  let soon;
  const look = () => {
    clearTimeout(soon);
    soon = setTimeout(refresh, 120);
  };
  for (const event of ["scroll", "resize", "visibilitychange"]) addEventListener(event, look, { passive: true });
  refresh();
}
