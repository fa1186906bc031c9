// Calling one study's or A/B test's API.

/** `kind` is dialin's own name for the error, like "Conflict". It is null if dialin's reply did not arrive. */
export class ApiError extends Error {
  constructor(status, { error = null, detail = "The server cannot be reached.", refused } = {}) {
    super(detail);
    Object.assign(this, { status, kind: error, refused });
  }

  /** Whether the same call may work later. Whatever a proxy or a tunnel says in dialin's place counts. */
  get passing() { return !this.kind || this.status === 429 || this.status >= 500; }
}

function lost() {
  throw new ApiError(0);
}

export class Connection {
  /** `base` is ROOT/api/studies/NAME/ or ROOT/api/bandits/NAME/. */
  constructor(base, token) {
    Object.assign(this, { base, token });
  }

  /** The Response for a path under it, like "best". With a `body` it is a POST. */
  request = async (path, { body, query = {}, method = body ? "POST" : "GET", signal } = {}) => {
    const url = new URL(path, this.base);
    for (const [key, value] of Object.entries(query)) if (value != null) url.searchParams.set(key, value);
    const headers = { Authorization: `Bearer ${this.token ?? ""}`, "Content-Type": "application/json" };
    const response = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) }).catch(lost);
    if (response.ok) return response;
    const problem = await response.json().catch(() => null);
    throw new ApiError(response.status, problem?.error && problem.detail ? problem : {});
  };

  /** The same, as JSON. */
  api = async (path, options) => (await this.request(path, options)).json().catch(lost);
}

/** The result of `call`, which is made again for as long as it fails in a way that may pass. */
export async function patiently(call, onwaiting = () => {}) {
  for (let pause = 250; ; pause = Math.min(pause * 2, 4000)) {
    try {
      return await call();
    } catch (error) {
      if (!error.passing) throw error;
      onwaiting();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

/** The token in a link, and its parameters. Platforms add theirs at the very end, which is after the #. */
export function readLink(link) {
  const parameters = new URLSearchParams(`${link.search}&${link.hash.slice(1).replaceAll("?", "&")}`);
  const token = parameters.get("token") && parameters.getAll("token").at(-1);
  parameters.delete("token");
  return { token, parameters: Object.fromEntries(parameters) };
}

export const randomKey = () => crypto.getRandomValues(new BigUint64Array(3)).join("");
