// Inside a preview's sandbox that nobody watches: draws on a clock of its own, and hands back the pictures.

const TICK_MS = 100;
let now, frameId = 0;
const callbacks = new Map();

/** An animation then runs as fast as it can be drawn, and the same way on every machine. */
function takeOverTime() {
  const epoch = Date.now();
  now = performance.now();
  performance.now = () => now;
  Date.now = () => epoch + now;
  window.requestAnimationFrame = (callback) => (callbacks.set(++frameId, callback), frameId);
  window.cancelAnimationFrame = (id) => callbacks.delete(id);
}

function tick() {
  const due = [...callbacks.values()];
  callbacks.clear();
  now += TICK_MS;
  for (const callback of due) callback(now);
}

export const largestCanvas = () => [...document.querySelectorAll("canvas")].filter((each) => each.width * each.height)
  .sort((a, b) => b.width * b.height - a.width * a.height)[0];

/** At once, as WebGL clears its canvas when the task ends. */
function copy(canvas, [width, height] = [canvas.width, canvas.height]) {
  const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true });
  pen.imageSmoothingQuality = "high";
  pen.drawImage(canvas, 0, 0, width, height);
  return pen.getImageData(0, 0, width, height);
}

/** The canvas at each of `moments`, in milliseconds; only once if it stands still. Null if there is none. */
export async function photograph(draw, { moments, size }) {
  if (now === undefined) takeOverTime();
  for (let tries = 0; !innerWidth && tries < 40; tries++) await new Promise((resolve) => setTimeout(resolve, 50));
  callbacks.clear();
  await draw();
  const start = now, pictures = [];
  for (const moment of moments) {
    while (callbacks.size && now - start < Math.max(moment, TICK_MS) - 1) tick();
    if (!largestCanvas()) return null;
    pictures.push(copy(largestCanvas(), size));
    if (!callbacks.size) break;
  }
  return pictures;
}
