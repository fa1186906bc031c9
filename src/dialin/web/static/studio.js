// A script's preview in a frame that nobody sees, for pictures of any settings.

import { name, root } from "./api.js";
import { el } from "./dom.js";

const PATIENCE_MS = 60_000;

export class Studio {
  #frame; #queue;

  /** The preview is drawn as if in a window of that size. */
  constructor({ key }, width, height) {
    const src = new URL(`previews/${encodeURIComponent(name)}/${key}/`, root);
    this.#frame = el("iframe", { title: "Studio", sandbox: "allow-scripts", allow: "autoplay 'none'", src, width, height, style: "border: 0" });
    document.body.append(el("div", { inert: true, style: "position: fixed; top: 0; width: 1px; height: 1px; overflow: hidden; opacity: 0" }, this.#frame));
    this.#queue = this.#reply("ready");
    this.#queue.catch(() => {}); // each order fails in its turn
  }

  #reply(kind) {
    const listening = new AbortController();
    return new Promise((resolve, reject) => {
      setTimeout(reject, PATIENCE_MS, new Error("The preview did not answer."));
      addEventListener("message", ({ source, data }) => {
        if (source !== this.#frame.contentWindow) return;
        if (data?.error) reject(new Error(data.error));
        else if (data?.[kind]) resolve(data[kind]);
      }, { signal: listening.signal });
    }).finally(() => listening.abort());
  }

  /** `{ pictures }` as ImageData, or with `describing` perhaps the preview's own `{ look }`. After a failure, all fail. */
  take(params, options) {
    return (this.#queue = this.#queue.then(() => {
      this.#frame.contentWindow.postMessage({ studio: true, params, moments: [0], ...options }, "*");
      return this.#reply("result");
    }));
  }

  close() { this.#frame.parentElement.remove(); }
}

export function canvasOf(picture, canvas = el("canvas")) {
  Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d").putImageData(picture, 0, 0);
  return canvas;
}
