// A landscape in flat colours. Its random numbers are fixed, so it changes smoothly with every parameter.

const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
canvas.style.cssText = "width: 100%; height: 100%";

/** From 0 to 1, and always the same for the same whole numbers. */
function random(index, series) {
  const mixed = Math.imul(index * 7919 + series * 104729 + 13, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 8) / 2 ** 24;
}

const between = (a, b, share) => a + (b - a) * share;
const clamp = (value) => Math.min(Math.max(value, 0), 1);
const noise = (x, series) => between(random(Math.floor(x), series), random(Math.floor(x) + 1, series), x - Math.floor(x)) - 0.5;

// Colours are mixed in Oklab, where a blend looks even.
const colour = (light, chroma, hue) => [light, chroma * Math.cos((hue * Math.PI) / 180), chroma * Math.sin((hue * Math.PI) / 180)];
const mix = (a, b, share) => a.map((each, index) => between(each, b[index], share));
const css = (lab, alpha = 1) => `oklab(${lab.map((each) => each.toFixed(4)).join(" ")} / ${alpha.toFixed(3)})`;

function paint(gradient, ...colours) {
  colours.forEach((each, index) => gradient.addColorStop(index / (colours.length - 1), each));
  pen.fillStyle = gradient;
}

/** `count` of something, where the last one grows in. */
function some(count, draw) {
  for (let index = 0; index < count; index++) draw(index, clamp(count - index));
}

function oval(x, y, across, down = across) {
  pen.beginPath();
  pen.ellipse(x, y, across, down, 0, 0, 7);
  pen.fill();
}

function sky(p, { wide, shore, horizon, top, sun }) {
  const stops = [0, 0.2, 0.4, 0.6, 0.8, 1].map((down) => colour(between(p.sky_light, p.horizon_light, down),
    between(p.sky_colour, p.horizon_colour, down), p.sky_hue + p.horizon_shift * down));
  paint(pen.createLinearGradient(0, 0, 0, shore * 0.85), ...stops.map((each) => css(each)));
  pen.fillRect(0, 0, wide, 1);
  some(p.stars ** 2 * 220, (index, grown) => {
    const down = random(index, 2) ** 1.5;
    pen.fillStyle = css([1, 0, 0], grown * (1 - down));
    oval(random(index, 1) * wide, down * shore * 0.7, 0.0007 + random(index, 3) ** 4 * 0.0022);
  });
  const x = p.sun_across * wide, y = between(shore - p.mountain_height * 0.6, 0.13, p.sun_height);
  paint(pen.createRadialGradient(x, y, 0, x, y, p.sun_size * 2 + 0.35), ...[1, 0.45, 0.18, 0.05, 0].map((share) => css(sun, share * p.sun_glow)));
  pen.fillRect(0, 0, wide, shore);
  pen.fillStyle = css(mix(sun, [1, 0, 0], 0.45));
  oval(x, y, p.sun_size);
  some(p.clouds * 12, (index, grown) => {
    const across = random(index, 4) * wide, down = between(0.5, 0.08, p.cloud_height * 0.6 + random(index, 5) * 0.4) * shore;
    const long = (0.08 + random(index, 6) * 0.12) * p.cloud_length;
    pen.fillStyle = css(mix(mix(horizon, [1, 0, 0], 0.4), top, 0.15), 0.4 * grown);
    some(4, (wisp) => oval(across + noise(index * 4 + wisp, 7) * long * 1.6, down + wisp * 0.008, long * (0.5 + wisp * 0.15), 0.007));
  });
}

function mountains(p, { wide, shore, horizon, land }) {
  for (let layer = 0; layer < 4; layer++) {
    const tall = p.mountain_height * (layer ? p.hills ** (0.4 + layer * 0.6) * 0.8 : 1), ridge = new Path2D(`M0 ${shore + 0.01}`);
    for (let step = 0; step <= 240; step++) {
      const along = step / 240, at = Math.min(along * 7, 6.999);
      let height = layer ? 0.62 + noise(along * (3 + layer), 10 + layer) * 0.7 : between(0.4, 1, between(p.peaks[at | 0], p.peaks[(at | 0) + 1], at % 1));
      for (let octave = 1; octave < 5; octave++) height += (noise(along * 8 * 2 ** octave, 20 + layer * 5 + octave) * p.roughness * 0.4) / 1.9 ** octave;
      ridge.lineTo(along * wide, shore - tall * height);
    }
    ridge.lineTo(wide, shore + 0.01);
    const far = (1 - layer / 3.3) * (0.3 + p.haze * 0.4), shade = mix(land, horizon, far);
    paint(pen.createLinearGradient(0, shore - tall, 0, shore), css(shade), css(mix(shade, horizon, p.haze * 0.6 * (1 - layer / 4))));
    pen.fill(ridge);
    if (layer) continue;
    const cap = new Path2D("M0 0");
    some(61, (step) => cap.lineTo((step / 60) * wide, shore - tall * (1.05 - p.snow * 0.5 + noise(step, 8) * 0.14)));
    cap.lineTo(wide, 0);
    pen.save();
    pen.clip(ridge);
    pen.fillStyle = css(mix(horizon, [1, 0, 0], 0.65), 0.85);
    pen.fill(cap);
    pen.restore();
  }
}

function lake(p, { wide, shore, top, land }) {
  const unit = canvas.height, line = Math.floor(shore * unit), band = Math.ceil(unit / 260);
  const above = Object.assign(document.createElement("canvas"), { width: canvas.width, height: line });
  above.getContext("2d").drawImage(canvas, 0, 0);
  pen.save();
  pen.resetTransform();
  for (let y = line; y < unit; y += band) {
    const depth = (y - line) / unit, sway = noise(Math.sqrt(depth) * 90, 9) * p.ripples * (0.01 + depth * 0.2) * unit;
    pen.drawImage(above, 0, Math.max(line - band - (y - line) * 1.4, 0), canvas.width, band, sway - Math.abs(sway), y, canvas.width + 2 * Math.abs(sway), band);
  }
  pen.restore();
  const deep = mix(top, land, 0.5);
  paint(pen.createLinearGradient(0, shore, 0, 1), css(deep, (1 - p.reflection) * 0.7), css(deep, clamp(1.25 - p.reflection)));
  pen.fillRect(0, line / unit, wide, 1);
}

function life(p, { wide, shore, land }) {
  pen.fillStyle = pen.strokeStyle = css(mix(land, [0, 0, 0], 0.25));
  const bank = clamp(p.trees * 4);
  oval(0, 1.01, wide * 0.36, 0.06 * bank);
  oval(wide, 1.01, wide * 0.26, 0.05 * bank);
  some(p.trees * 26, (index, grown) => {
    const inward = random(index, 11) ** 1.3, x = wide * (index % 3 ? inward * 0.3 : 1 - inward * 0.2);
    const tall = p.tree_height * (1.9 - inward * 1.3) * (0.65 + random(index, 12) * 0.35) * grown;
    some(8, (tier) => {
      const half = tall * (0.04 + tier * 0.019);
      pen.fill(new Path2D(`M${x} ${1 - tall * (1 - tier * 0.11)}l${half} ${tall * 0.22}h${-2 * half}z`));
    });
  });
  Object.assign(pen, { lineWidth: 0.0022, lineCap: "round" });
  some(p.birds ** 2 * 9, (index, grown) => {
    const wing = (0.008 + random(index, 15) * 0.007) * grown, x = wide * (0.55 + random(index, 13) * 0.25), y = shore * (0.2 + random(index, 14) * 0.2);
    pen.stroke(new Path2D(`M${x - wing} ${y}q${wing / 2} ${-wing / 2} ${wing} ${wing / 4}q${wing / 2} ${-wing * 0.75} ${wing} ${-wing / 4}`));
  });
}

export default function poster(params, element) {
  function draw() {
    const [width, height] = [innerWidth || 400, innerHeight || 300].map((side) => Math.ceil(side * Math.min(devicePixelRatio, 2)));
    Object.assign(element.appendChild(canvas), { width, height });
    pen.scale(height, height);
    const scene = {
      wide: width / height,
      shore: 1 - params.water,
      top: colour(params.sky_light, params.sky_colour, params.sky_hue),
      horizon: colour(params.horizon_light, params.horizon_colour, params.sky_hue + params.horizon_shift),
      sun: colour(0.94, 0.11, params.sun_hue),
      land: colour(params.land_light, params.land_colour, params.land_hue),
    };
    for (const part of [sky, mountains, lake, life]) part(params, scene);
  }
  draw();
  addEventListener("resize", draw);
  return () => removeEventListener("resize", draw);
}
