// All that the browser knows of a kind of feedback is in widgets/KIND.js, which exports:
//
//   widget(study, feedback, submit)  The answer page's part: its `element`, its `views`, `show(state)` and its
//                                    `question`; perhaps `extras`, a `hint`, `onopen`, `close`, `focus` and `onkey` (see keys.js).
//                                    It calls `submit(answer, event)`.
//   fields(trial, outcomes)          For the dashboard's Correct: `{ element, read }`.
//   isChosen(trial, index)           If it shows several options: whether the answer preferred that one.
//   load(feedback)                   If it needs other kinds' modules: a promise of them.

import { ApiError, patiently } from "./connection.js";

const loaded = new Map();

export async function widgetFor(feedback) {
  const { kind } = feedback;
  let attempts = 0;
  // A browser remembers an import that failed, so each attempt has an address of its own.
  const load = () => import(`./widgets/${kind}.js${attempts++ ? `?${attempts}` : ""}`).catch(() => { throw new ApiError(0); });
  if (!loaded.has(kind)) loaded.set(kind, patiently(load));
  const module = await loaded.get(kind);
  await module.load?.(feedback);
  return module;
}
