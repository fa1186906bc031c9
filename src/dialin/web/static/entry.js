// Getting in: from the link's token, through the id and consent, to the study as this person sees it.

import { api, connection, parameters, showAddress, token } from "./api.js";
import { patiently } from "./connection.js";
import { el } from "./dom.js";
import { invited } from "./joining.js";
import { agreement, confirmed, declined, main, muted, say, sheet } from "./sheets.js";
import { t, useWords } from "./words.js";

const call = (request) => patiently(request, () => say(t("The server cannot be reached. Trying again…"))).finally(() => say(null));

function typedId() {
  return new Promise((resolve) => {
    const input = el("input", { required: true, maxlength: 200, pattern: ".*\\S.*", autocomplete: "off", autocapitalize: "off" });
    sheet(t("Who is taking part?"), muted(t("Your link does not carry your ID.")),
      el("form", { class: "buttons", onsubmit: (event) => { event.preventDefault(); resolve(input.value.trim()); } },
        el("label", { class: "field" }, t("Participant ID"), input), el("button", { class: "primary large" }, t("Continue"))));
  });
}

/** Gives what the page may offer later: to `changeId`, or a `newVisitor`. It never resolves for someone who declines. */
async function join({ person_from: from, consent }) {
  let id, invitation, known;
  for (;;) {
    id = (from && parameters[from]?.trim()) || undefined;
    invitation = invited(connection, id);
    known = await call(invitation.resume);
    if (!known.needs_id) break;
    parameters[from] = await typedId();
    showAddress();
  }
  const changeId = id && (() => el("button", { class: "quiet", onclick() {
    delete parameters[from];
    showAddress();
    location.reload();
  } }, t("Not {id}? Change the ID", { id })));

  if (!known.token) {
    if (consent && !(await agreement(consent, changeId && el("p", {}, changeId())))) {
      declined((await call(invitation.resume)).token);
      return new Promise(() => {});
    }
    await call(() => invitation.join({ consent: Boolean(consent) })).catch((error) => {
      if (error.kind === "Conflict") error.message = t("This ID has already been used in another browser. Go on there, or ask the researcher for a personal link.");
      throw Object.assign(error, { remedy: changeId && changeId() });
    });
  }
  async function newVisitor() {
    if (!(await confirmed(t("Start as a new visitor?"), t("The answers so far are kept, but this browser cannot go back to them."), t("Start afresh")))) return;
    invitation.leave();
    location.reload();
  }
  const warning = invitation.store.isPassing && t("This browser lets the page remember nothing. Keep this tab open until you have finished.");
  return { changeId, warning, newVisitor: !id && !token.startsWith("participant.") && newVisitor };
}

export async function enter() {
  const describe = () => call(() => api("page", { query: { person: /^(invitation|participant)\./.test(token) ? null : parameters.person } }));
  const words = await describe();
  useWords(words.words);
  document.title = document.querySelector("#title").textContent = words.title;
  document.documentElement.lang = words.language;
  main.dir = "auto";
  if (words.rehearsal) {
    connection.token = words.rehearsal;
    return { ...(await describe()), orders: words.orders };
  }
  if (words.role !== "invitation") return words;
  const offers = await join(words);
  return { ...(await describe()), ...offers };
}
