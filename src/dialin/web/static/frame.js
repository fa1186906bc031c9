// Runs inside a preview's sandbox: draws what the page sends, and reports back.

import { clickOf } from "./clicks.js";
import { obey } from "./frame-sound.js";
import { largestCanvas, photograph } from "./frame-studio.js";

const file = document.querySelector("script[data-dialin]").dataset.dialin;
const report = (message) => parent.postMessage(message, "*");
const failed = (error) => report({ error: String(error ?? "The preview failed.") });
addEventListener("error", (event) => failed(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => failed(event.reason));

// Between a click and the next options, animation frames are held back, which leaves the processor to those.
const MAX_REST_MS = 300;
const [requestFrame, cancelFrame, frameIds] = [requestAnimationFrame, cancelAnimationFrame, new Map()];
let restUntil = 0;
window.requestAnimationFrame = (callback) => {
  const tick = (now) => (performance.now() < restUntil ? frameIds.set(id, requestFrame(tick)) : (frameIds.delete(id), callback(now)));
  const id = requestFrame(tick);
  return id;
};
window.cancelAnimationFrame = (id) => {
  cancelFrame(frameIds.get(id) ?? id);
  frameIds.delete(id);
};

const address = file && new URL(file, location.href), isShader = /\.(frag|glsl)$/i.test(file);
const script = file && (isShader ? import("./shader.js").then(({ shaderAt }) => shaderAt(address)) : import(address));

// While a task is under way, its clicks and keys are its own.
let isInTask = false, drawings = 0;
function reporter() {
  const drawing = drawings;
  return (measured) => {
    if (drawing !== drawings) return; // from a task that has been replaced
    setTimeout(() => { isInTask = false; });
    report({ measured: { ...measured } });
  };
}
window.dialin = { report: (measured) => reporter()(measured) };

let cleanup, shown, variables = {};
let loading = new Promise((resolve) => addEventListener("load", resolve));

async function drawScript({ params, saving = false }) {
  const draw = (await script).default;
  if (typeof draw !== "function") throw `${file} needs: export default (params, element) => { ... }`;
  const undo = cleanup;
  cleanup = null;
  if (typeof undo === "function") undo();
  cleanup = await draw(params, swap(document.createElement("div")), { saving, report: reporter() });
}

function swap(element) {
  shown?.remove();
  return (shown = document.body.appendChild(element));
}

function drawPage({ css, replay }) {
  const { style } = document.documentElement;
  for (const name of Object.keys(variables)) style.removeProperty(name);
  for (const [name, value] of Object.entries((variables = css))) style.setProperty(name, value);
  if (!replay) return;
  // Leaving the layout for an instant starts every CSS animation again.
  const { display } = style;
  style.display = "none";
  document.documentElement.getBoundingClientRect();
  style.display = display;
}

const load = (tag, properties) => new Promise((resolve, reject) => {
  const element = Object.assign(document.createElement(tag), { onerror: reject, ...properties });
  element.onload = element.onloadedmetadata = () => resolve(element);
});

async function media(src, type = "") {
  const video = () => load("video", { src, controls: true, loop: true, muted: true, autoplay: true, playsInline: true });
  // Safari would show these as an image too, with no sound and no controls.
  const isVideo = type.startsWith("video/") || /\.(mp4|m4v|mov)($|[?#])/i.test(src);
  const element = await (isVideo ? video() : load("img", { src, alt: "" }).catch(video));
  if (element.videoWidth !== 0) return element;
  element.pause();
  return load("audio", { src, controls: true });
}

async function drawMedia({ url, blob }) {
  const holder = document.createElement("div");
  const src = url ?? URL.createObjectURL(blob);
  if (blob?.type.startsWith("text/html")) {
    // With this script in it too, its clicks and errors are passed up.
    const srcdoc = `${await blob.text()}<script type="module" src="${import.meta.url}" data-dialin></script>`;
    const inner = holder.appendChild(Object.assign(document.createElement("iframe"), { srcdoc, title: "Preview" }));
    loading = new Promise((resolve) => { inner.onload = resolve; });
  } else {
    holder.append(await media(src, blob?.type).catch(() => {
      throw `${url ?? "What the preview returned"} is not an image, sound or video that can be loaded.`;
    }));
  }
  if (cleanup) URL.revokeObjectURL(cleanup);
  cleanup = blob && src;
  swap(holder);
}

/** A picture that has not come yet, or never will, leaves the option unseen. */
async function pictures() {
  await loading;
  for (const image of [...document.images].filter((each) => each.getAttribute("src") && each.loading !== "lazy")) {
    const isLoaded = (image.complete && image.naturalWidth) || await image.decode().then(() => true, () => !image.complete);
    if (!isLoaded) throw `${image.getAttribute("src").slice(0, 200)} cannot be loaded.`;
  }
}

function order(sound) {
  obey(sound);
  frames[0]?.postMessage({ sound }, "*");
}

async function work(order) {
  const { describe } = await script;
  return order.describing && describe ? { look: await describe(order.params) } : { pictures: await photograph(() => drawScript(order), order) };
}

// The page sends the next drawing only after this one is reported.
addEventListener("message", async ({ source, data }) => {
  if (source !== parent) return source === frames[0] && report({ ...data, ready: false, drawn: false });
  if ("rest" in data) return (restUntil = data.rest ? performance.now() + MAX_REST_MS : 0);
  if (data.sound) return order(data.sound);
  if (data.studio) return work(data).then((result) => report({ result }), failed);
  document.documentElement.style.cursor = data.pickable ? "pointer" : "";
  order("clear");
  drawings += 1;
  isInTask = data.isTask;
  try {
    await (file ? drawScript : data.url || data.blob ? drawMedia : drawPage)(data);
    await pictures();
    dispatchEvent(new CustomEvent("dialin", { detail: data.params }));
    if (data.replay) scrollTo(0, 0);
    if (data.listen) order("listen");
    report({ drawn: true, hasCanvas: Boolean(file && largestCanvas()) });
  } catch (error) {
    failed(error);
  }
});

// Clicks and keys belong to the page, unless a control of the preview's own has a use for them.
const TEXT = "select, textarea, [contenteditable], input:not([type=range], [type=radio], [type=checkbox], [type=button])";
const CONTROLS = `${TEXT}, a, button, input, label, summary, audio, video, [role=button]`;
const isFree = (event, controls) => !isInTask && event.isTrusted && !event.defaultPrevented && !event.target.closest?.(controls);
addEventListener("click", (event) => isFree(event, CONTROLS) && report({ click: clickOf(event) }));
addEventListener("keydown", (event) => {
  const { key, repeat, ctrlKey, metaKey, altKey } = event;
  if (isFree(event, /^\S$/u.test(key) ? TEXT : CONTROLS)) report({ key: { key, repeat, ctrlKey, metaKey, altKey } });
});
report({ ready: true });
