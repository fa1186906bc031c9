// A person's steps wait here, in one queue for all their tabs, until dialin itself has stored or refused each.

import { ApiError, patiently, randomKey } from "./connection.js";
import { Store } from "./store.js";

/** `study` is the reply of `page`. `onwaiting(isKeeping)` is called while the server cannot be reached. */
export function outbox(connection, study, onwaiting, parameters = {}) {
  // Each step has an entry of its own, so that no tab can write over another's.
  const store = new Store(connection.base), start = `unsent ${study.outbox} `;
  const queue = () => store.labels(start);

  // A study with stages keeps the link's parameters, as far as the server takes them.
  const fitting = Object.entries(parameters).map(([name, value]) => [name, `${value}`]).filter(([name, value]) => name.length <= 200 && value.length <= 2000);
  const kept = study.has_stages ? Object.fromEntries(fitting.slice(0, 50)) : undefined;

  async function turn(step) {
    const state = await connection.api("turn", { body: { person: study.person, step, parameters: kept }, signal: AbortSignal.timeout(30_000) });
    if (!state?.screen || state.stored !== (step?.key ?? null)) throw new ApiError(0); // a hotel's login page, say
    return state;
  }

  /** Gives the `state` after all that is queued, and the error with which a step was `refused`, if one was. */
  return function send(step) {
    if (step) {
      const key = step.key ?? randomKey(), place = Number(queue().at(-1)?.slice(start.length).split(" ")[0] ?? 1e9) + 1;
      store.set(`${start}${place} ${key}`, { ...step, key });
    }
    let refused;
    return patiently(async () => {
      let state;
      for (let label; (label = queue()[0]); store.set(label, null)) {
        const next = store.get(label);
        state = next && await turn(next).catch((error) => {
          // Invalid without the key is a step that dialin could not even read.
          if (error.refused !== next.key && error.kind !== "Invalid") throw error;
          refused = error;
        });
      }
      return { state: state ?? await turn(), refused };
    }, () => onwaiting?.(queue().length > 0));
  };
}
