// Runs inside a preview's sandbox. A sound that begins by itself is held until the page gives this preview its turn.

const ENDLESS_TURN_MS = 4000, GESTURE_MS = 1000;
const report = (sound) => parent.postMessage({ sound }, "*");
// Players, and the sources of Web Audio.
const sounds = new Set(), stopping = new WeakSet();
let hasFloor = false, touchedAt = -Infinity, timer;

const isPlayer = (sound) => sound instanceof HTMLMediaElement;
const isEndless = (sound) => !stopping.has(sound) && (sound.loop || sound instanceof OscillatorNode);
const hold = (sound) => (isPlayer(sound) ? sound.pause() : sound.context.suspend().catch(() => {}));
const { play } = HTMLMediaElement.prototype;

function begun(sound, isByHand = performance.now() - touchedAt < GESTURE_MS) {
  if (sound.muted || sound.context instanceof OfflineAudioContext) return true;
  sounds.add(sound);
  sound.addEventListener("ended", () => over(sound), { once: true });
  if (isByHand && !hasFloor) {
    hasFloor = true;
    report("begun");
  }
  if (hasFloor) sound.context?.resume();
  else {
    hold(sound);
    report("waiting");
  }
  return hasFloor;
}

function over(sound) {
  if (sounds.delete(sound) && !sounds.size && hasFloor) report("ended");
}

for (const { prototype } of [AudioScheduledSourceNode, AudioBufferSourceNode]) {
  const { start, stop } = prototype;
  prototype.start = function (...when) { start.apply(this, when); begun(this); };
  prototype.stop = function (...when) { stop.apply(this, when); stopping.add(this); };
}
HTMLMediaElement.prototype.play = function () { return begun(this) ? play.call(this) : Promise.resolve(); };
// A player's own buttons send no pointer events.
addEventListener("play", ({ target }) => begun(target, !target.autoplay || target.played.length > 0 || sounds.has(target)), true);
addEventListener("volumechange", ({ target }) => !target.paused && begun(target, true), true);
// They keep the keys to themselves too, so a player holds the focus only for someone who came by Tab.
for (const type of ["focusin", "play", "pause", "seeked"]) {
  addEventListener(type, ({ target }) => isPlayer(target) && !target.matches(":focus-visible") && target.blur(), true);
}
for (const type of ["pointerdown", "pointerup", "keydown"]) addEventListener(type, () => { touchedAt = performance.now(); }, true);

/** "play" and "pause" give and take the turn. "clear" comes before a drawing, and "listen" asks for the players too. */
export function obey(order) {
  if (order === "listen") {
    for (const player of document.querySelectorAll("audio, video")) {
      player.currentTime = 0;
      begun(player, false);
    }
    return;
  }
  clearTimeout(timer);
  hasFloor = order === "play";
  if (!hasFloor) sounds.forEach(hold);
  if (order === "clear") {
    for (const sound of sounds) sound.stop?.();
    sounds.clear();
    touchedAt = -Infinity;
  }
  if (!hasFloor) return;
  for (const sound of sounds) (isPlayer(sound) ? play.call(sound) : sound.context.resume()).catch(() => over(sound));
  if (sounds.size) timer = setInterval(() => [...sounds].every(isEndless) && (clearTimeout(timer), report("ended")), ENDLESS_TURN_MS);
}
