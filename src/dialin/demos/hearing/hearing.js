// Three soft beeps. The lights flash whatever the level, so that silence is not taken for a fault.

// Whatever the study's range is edited to, nothing is played above this.
const LOUDEST_DB = -30;
const BEEPS = 3, WAIT = 0.3, LENGTH = 0.25, GAP = 0.2, RAMP = 0.03;
let context;

export default ({ pitch, level }, element) => {
  context ??= new AudioContext();
  const tone = new OscillatorNode(context, { frequency: pitch }), gate = new GainNode(context, { gain: 0 });
  const peak = 10 ** (Math.min(level, LOUDEST_DB) / 20);
  const onsets = Array.from({ length: BEEPS }, (_, index) => context.currentTime + WAIT + index * (LENGTH + GAP));
  for (const at of onsets) { // a sudden edge would be heard as a click
    gate.gain.setValueAtTime(0, at).linearRampToValueAtTime(peak, at + RAMP);
    gate.gain.setValueAtTime(peak, at + LENGTH - RAMP).linearRampToValueAtTime(0, at + LENGTH);
  }
  tone.connect(gate).connect(context.destination);
  tone.start();
  tone.stop(onsets.at(-1) + LENGTH);

  const lights = onsets.map(() => document.createElement("span"));
  for (const light of lights) light.style = "width: 14vmin; height: 14vmin; border-radius: 50%; background: #5b8def; opacity: 0.2";
  element.style = "display: flex; gap: 6vmin; height: 100vh; align-items: center; justify-content: center";
  element.replaceChildren(...lights);
  let frame = requestAnimationFrame(function flash() {
    const now = context.currentTime;
    lights.forEach((light, index) => { light.style.opacity = now > onsets[index] && now < onsets[index] + LENGTH ? 1 : 0.2; });
    frame = requestAnimationFrame(flash);
  });
  return () => {
    cancelAnimationFrame(frame);
    gate.disconnect();
  };
};
