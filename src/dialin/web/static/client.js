// A study inside another site's page, such as a jsPsych experiment or a Qualtrics survey. See docs/own-page.md.

import { Connection, patiently, readLink } from "./connection.js";
import { invited } from "./joining.js";
import { outbox } from "./outbox.js";

/**
 * Joins the study, or resumes it in a browser that has joined.
 * @param {string} link What `dialin link` prints.
 * @param {object} [options]
 * @param {string} [options.person] Their id. By default, the `person_from` parameter of this page's address.
 * @param {boolean} [options.consent] That they have agreed to the study's consent text.
 * @param {object} [options.parameters] What to keep with them. By default, the parameters of this page's address.
 * @param {function} [options.onwaiting] Called while the server cannot be reached.
 */
export async function join(link, { person, consent = false, parameters = readLink(location).parameters, onwaiting } = {}) {
  const address = new URL(link), { token } = readLink(address);
  if (!/^(invitation|participant)\./.test(token)) throw new Error("join takes the participants' link, which `dialin link` prints.");
  const connection = new Connection(new URL(address.pathname.replace(/\/studies\/([^/]+)\/?$/, "/api/studies/$1/"), address), token);
  const call = (request) => patiently(request, onwaiting);

  // A browser tells a page only that a call failed, so this one is not repeated: a refused origin would never pass.
  let study = await connection.api("page").catch((error) => {
    throw error.kind ? error : new Error(`dialin cannot be reached, or its [page] origins lacks ${location.origin}.`);
  });
  if (study.role === "invitation") {
    const id = study.person_from ? String(person ?? parameters[study.person_from] ?? "").trim() : undefined;
    const invitation = invited(connection, id);
    await call(() => invitation.join({ consent }));
    study = await call(() => connection.api("page"));
  }
  const queue = outbox(connection, study, onwaiting, parameters);
  let sending = Promise.resolve();

  /** Takes a step, if given one, and gives the next state. Its `refused` says why, if a step was not taken. */
  function send(step) {
    const sent = sending.then(() => queue(step));
    sending = sent.catch(() => {});
    return sent.then(({ state, refused }) => ({ ...state, refused: refused?.message ?? null }));
  }

  if (consent && study.consent) await send({ do: "consent" });
  return {
    person: study.person,
    parameters: study.parameters,
    send,
    next: () => send(),
    answer: (trial, answer, { seconds, measured } = {}) => send({ do: "answer", trial: trial.id, answer, seconds, measured }),
    skip: (trial) => send({ do: "skip", trial: trial.id }),
    undo: (state) => send({ do: "undo", trial: state.last }),
    goOn: (state, { answers, params } = {}) => send({ do: "continue", stage: state.stage, answers, params }),
    line: (trial) => call(() => connection.api(`trials/${trial.id}/line`)),
    best: () => call(() => connection.api("leader")),
  };
}
