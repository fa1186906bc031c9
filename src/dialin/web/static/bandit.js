// The dashboard of an A/B test. It follows the test while the tab is in view.

import { api, request, root } from "./api.js";
import { byId, dark, el, fill, save } from "./dom.js";

const PAUSE = 2000;
const rows = new Map();
let drawn = null;
let refusal = null;

function report(error) {
  byId("problem").hidden = !error;
  byId("problem").textContent =
    error?.status === 401 ? "Open the dashboard's link that the server printed." : error?.message ?? "";
}

/** A change that the owner asked for. Its refusal stays in view until the next one. */
async function attempt(action) {
  refusal = await action().then(() => null, (error) => error);
  await refresh();
}

const change = (call, name) => api(call, { body: { name } });

// A row is kept between refreshes, so that its button keeps the focus.
function row(arm) {
  if (!rows.has(arm.name)) {
    const cells = Array.from({ length: 7 }, () => el("td"));
    const [dot, button] = [el("span", { class: "dot" }), el("button", { class: "quiet" })];
    const line = el("tr", {}, el("th", { scope: "row" }, dot, arm.name), cells, el("td", {}, button));
    rows.set(arm.name, { cells, dot, button, line: byId("arms").appendChild(line) });
  }
  const { cells, dot, button, line } = rows.get(arm.name);
  arm.figures.forEach((text, index) => fill(cells[index], text));
  dot.style.background = arm.colour;
  line.classList.toggle("retired", arm.retired);
  button.textContent = arm.retired ? "Bring back" : "Retire";
  button.ariaLabel = `${button.textContent} ${arm.name}`;
  button.onclick = () => attempt(() => change(arm.retired ? "add-arm" : "retire", arm.name));
}

async function draw(kind) {
  const image = byId(kind);
  const query = { theme: dark.matches ? "dark" : "light", width: innerWidth < 600 ? 3.5 : 5.2 };
  const response = await request(`plots/${kind}`, { query });
  const [old, picture] = [image.src, await response.blob()];
  image.src = URL.createObjectURL(picture);
  URL.revokeObjectURL(old);
}

async function explainSite(kind) {
  const site = await api("site", { query: { root: root.href } });
  fill(byId("snippet"), site.snippet);
  fill(byId("policy"), site.policy);
  fill(byId("rewarding"), kind === "click"
    ? ["Put ", el("code", {}, "data-reward"), " on the link or button that counts as a click."]
    : ["Report each amount from your server, for the visitor in ", el("code", {}, "localStorage.dialinVisitor"), "."]);
  fill(byId("origins"), site.origins.length
    ? `Sites that may use it: ${site.origins.join(", ")}`
    : 'No site may use it yet. In the study file, add origins = ["https://your.site"] under [page], and restart.');
}

async function refresh() {
  try {
    const test = await api("overview");
    const state = JSON.stringify([test, dark.matches]);
    if (state !== drawn) {
      document.title = `${test.title} · dialin`;
      const texts = { ...test, state: test.settled ? "Settled" : "Running" };
      for (const id of ["title", "state", "headline", "advice"]) {
        if (byId(id).textContent !== texts[id]) fill(byId(id), texts[id]);
      }
      document.body.classList.toggle("settled", test.settled);
      const last = el("span", { class: "visually-hidden" }, "Change");
      fill(byId("header"), ["Arm", ...test.header, last].map((title) => el("th", {}, title)));
      test.arms.forEach(row);
      await Promise.all([draw("posteriors"), draw("traffic"), drawn ?? explainSite(test.kind)]);
      for (const id of ["state", "export", "results"]) byId(id).hidden = false;
      drawn = state;
    }
    report(refusal);
  } catch (error) {
    report(error);
  }
}

byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(() => change("add-arm", event.target.arm.value.trim()).then(() => event.target.reset()));
});

byId("export").addEventListener("click", () => attempt(async () => save(await request("export"), "visitors.csv")));

for (;;) {
  if (!document.hidden || !drawn) await refresh();
  await new Promise((resolve) => setTimeout(resolve, PAUSE));
}
