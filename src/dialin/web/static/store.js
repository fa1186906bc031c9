// What the browser keeps for one study.

// Where storage is blocked or full, values go in this tab's history entry, which outlasts a reload.
const spare = { ...history.state?.dialin };

export class Store {
  #prefix; #kind;

  /** `kind` is "localStorage" or "sessionStorage". */
  constructor(base, kind = "localStorage") {
    this.#prefix = `dialin ${base.pathname} `;
    this.#kind = kind;
  }

  #stored(use) {
    try { return use(window[this.#kind]); } catch { return null; }
  }

  get(label) {
    const key = this.#prefix + label;
    return spare[key] ?? this.#stored((storage) => JSON.parse(storage.getItem(key)));
  }

  /** Null removes it. */
  set(label, value) {
    const key = this.#prefix + label;
    const isStored = this.#stored((storage) => (value === null ? storage.removeItem(key) : storage.setItem(key, JSON.stringify(value)), true));
    if (isStored && !(key in spare)) return value;
    if (isStored || value === null) delete spare[key];
    else spare[key] = value;
    try { history.replaceState({ ...history.state, dialin: spare }, ""); } catch { /* it lasts until a reload */ }
    return value;
  }

  /** Those that begin so, in order. */
  labels(start) {
    const keys = [...Object.keys(spare), ...(this.#stored(Object.keys) ?? [])];
    return keys.filter((key) => key.startsWith(this.#prefix + start)).map((key) => key.slice(this.#prefix.length)).sort();
  }

  /** Whether something will be lost when this tab is closed. */
  get isPassing() { return Object.keys(spare).some((key) => key.startsWith(this.#prefix)); }
}
