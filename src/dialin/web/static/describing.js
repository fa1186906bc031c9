// Shows the study what a canvas preview looks like, all over its space, in the gaps between a person's clicks.

import { api } from "./api.js";
import { el } from "./dom.js";
import { canvasOf, Studio } from "./studio.js";

const SIDE = 32, MOMENTS = [400, 800, 1200, 1600];
const MOST_CHARACTERS = 900_000; // within the server's limit on a body
const FEWEST = 20, BUDGET_MS = 40_000, QUIET_MS = 600;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let touchedAt = 0;
for (const type of ["pointerdown", "keydown", "input"]) addEventListener(type, () => { touchedAt = performance.now(); }, true);

/** One JPEG, with a row for each setting and a column for each moment. */
function sheet(rows) {
  const canvas = el("canvas", { width: SIDE * rows[0].length, height: SIDE * rows.length }), pen = canvas.getContext("2d");
  const cell = el("canvas");
  pen.fillStyle = "#808080";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  rows.forEach((pictures, row) => rows[0].forEach((_, column) => (
    pen.drawImage(canvasOf(pictures[column] ?? pictures.at(-1), cell), column * SIDE, row * SIDE))));
  for (let quality = 0.92; ; quality -= 0.15) {
    const text = canvas.toDataURL("image/jpeg", quality).split(",")[1];
    if (text.length < MOST_CHARACTERS || quality < 0.2) return text;
  }
}

async function describe() {
  const { settings, preview } = await api("description/wanted");
  if (!settings.length) return;
  const studio = new Studio(preview, 160, 120), results = [];
  try {
    for (let spent = 0; results.length < settings.length && (spent < BUDGET_MS || results.length < FEWEST);) {
      while (performance.now() - touchedAt < QUIET_MS || document.querySelector("main[aria-busy=true]")) await pause(100);
      const start = performance.now();
      const result = await studio.take(settings[results.length], { describing: true, moments: MOMENTS, size: [SIDE, SIDE] });
      if (result.pictures === null) return;
      results.push(result);
      spent += performance.now() - start;
      if (!document.hidden) await pause((performance.now() - start) / 2); // previews on show may share its thread
    }
  } finally {
    studio.close();
  }
  const plain = (look) => JSON.parse(JSON.stringify(look ?? null, (_, value) => (ArrayBuffer.isView(value) ? [...value] : value)));
  const looks = "look" in results[0] ? { looks: results.map(({ look }) => plain(look)) } : { sheet: sheet(results.map(({ pictures }) => pictures)) };
  await api("description/made", { body: looks });
}

/** If the server wants it. The study works without, so a failure only goes to the console. */
export const describeInBackground = () => describe().catch((error) => console.warn(`The preview was not described: ${error.message}`));
