// Which clicks are meant. The page and the previews' frames both use this.

const DOUBLE_CLICK_MS = 700, DOUBLE_TAP_MS = 400, NEAR_PX = 24, DRAG_PX = 10;
const apart = (a, b) => Math.hypot(a.screenX - b.screenX, a.screenY - b.screenY);

let pressed;
addEventListener("pointerdown", (event) => { pressed = event; }, true);

/** A click as plain data, or null if it ends a drag, such as one that selects text. */
export function clickOf({ detail, screenX, screenY }) {
  const click = { detail, screenX, screenY, isTouch: pressed?.pointerType === "touch" };
  return detail && pressed && apart(pressed, click) > DRAG_PX ? null : click;
}

let last = { at: -Infinity }, changedAt = -Infinity;

/** Call it when something new is put under the pointer. */
export const screenChanged = () => { changedAt = performance.now(); };

/** The next screen comes so soon that the second half of a double click would answer it. */
export function isEcho(click) {
  const since = performance.now() - last.at;
  // Safari counts every tap as a first one.
  const isSecond = (click.detail > 1 && since < DOUBLE_CLICK_MS) || (click.isTouch && since < DOUBLE_TAP_MS && apart(click, last) < NEAR_PX);
  if (isSecond && last.at <= changedAt) return true;
  last = { ...click, at: performance.now() };
  return false;
}
