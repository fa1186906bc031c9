// The page's own words, which a study may replace.

let replacements = new Map();

export function useWords(words) {
  replacements = new Map(Object.entries(words ?? {}));
}

/** The study's words for this English text, with each {name} filled in. Call it with a literal: the server lists those. */
export const t = (english, values = {}) => (replacements.get(english) ?? english).replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
