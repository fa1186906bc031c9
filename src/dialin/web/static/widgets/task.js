// A task whose measurements are the whole answer. It is no kind of feedback: the server asks for it in place of one.

import { single } from "../widget-parts.js";
import { t } from "../words.js";

export const widget = (study, _, submit) => ({ ...single(study, t("Do the task")), onopen: () => submit(null, {}) });
