// Calling the API from a page at ROOT/studies/NAME/... or ROOT/bandits/NAME/...

import { Connection, readLink } from "./connection.js";
import { Store } from "./store.js";

/** The server's address, which may have a path of its own behind a proxy. */
export const root = new URL("../", import.meta.url);

const [section, encodedName] = location.pathname.slice(root.pathname.length).split("/");
export const name = decodeURIComponent(encodedName ?? "");
const base = new URL(`api/${section}/${encodedName}/`, root);
const link = readLink(location), kept = new Store(base, "sessionStorage");

export const { parameters } = link;
export const token = link.token ? kept.set("token", link.token) : kept.get("token");
export const connection = new Connection(base, token);
export const { api, request } = connection;

/** Puts `parameters` in the address. The owner's token stays out, as it would be shared by mistake. */
export function showAddress() {
  const search = String(new URLSearchParams(parameters));
  const isShared = /^(invitation|participant)\./.test(token);
  history.replaceState(history.state, "", `${location.pathname}${search && "?"}${search}${isShared ? `#token=${token}` : ""}`);
}

if (link.token) showAddress();
addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
