// Trading the invitation for a participant's token. An id belongs to the key that this browser keeps for it.

import { randomKey } from "./connection.js";
import { Store } from "./store.js";

export function invited(connection, id) {
  const store = new Store(connection.base), invitation = connection.token, label = `key ${invitation} ${id ?? ""}`;
  async function call(body) {
    const reply = await connection.api("join", { body: { person: id, ...body }, signal: AbortSignal.timeout(30_000) });
    connection.token = reply.token ?? invitation;
    return reply;
  }
  return {
    /** Records nothing. `token` is null unless this browser has joined, and `needs_id` says that the id will not do. */
    resume: () => call({ key: store.get(label) ?? randomKey(), resume: true }),
    /** The key is kept before it is sent, so a lost reply cannot lock its owner out. */
    join: (details) => call({ key: store.get(label) ?? store.set(label, randomKey()), ...details }),
    leave: () => store.set(label, null),
    store,
  };
}
