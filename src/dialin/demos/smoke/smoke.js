// Smoke as a thin tube of particles, carried up through curl noise (Bridson, Hourihan and Nordenstam, 2007).
// Each patch of the tube holds the same amount of smoke, so it fades where it stretches and glows where it folds.

const AROUND = 64, RINGS = 130; // particles in a ring, and rings in the air
const TICK = 1 / 22; // seconds from one ring to the next
const PIXELS = 130_000, SAVED_PIXELS = 1_000_000;
const GRID = 64;

// The curl of a smooth potential has no sources or sinks, which is what makes it look like a fluid.
const flow = new Float32Array(GRID * GRID * 2);
for (let wave = 0; wave < 24; wave++) {
  const angle = wave * 2.39996, size = 2.2 + (wave % 5) * 0.8;
  const kx = Math.round(size * Math.cos(angle)), ky = Math.round(size * Math.sin(angle));
  for (let cell = 0; cell < GRID * GRID; cell++) {
    const slope = Math.cos((2 * Math.PI * (kx * (cell % GRID) + ky * (cell >> 6))) / GRID + wave * wave) / size ** 1.9;
    flow[2 * cell] += ky * slope;
    flow[2 * cell + 1] -= kx * slope;
  }
}

/** Move one particle by the noise at (u, v). */
function push(points, at, u, v, strength) {
  const i = Math.floor(u), j = Math.floor(v), s = u - i, t = v - j;
  const left = (i & 63) * 2, right = ((i + 1) & 63) * 2, top = (j & 63) * 128, bottom = ((j + 1) & 63) * 128;
  const a = (1 - s) * (1 - t) * strength, b = s * (1 - t) * strength, c = (1 - s) * t * strength, d = s * t * strength;
  points[at] += a * flow[top + left] + b * flow[top + right] + c * flow[bottom + left] + d * flow[bottom + right];
  points[at + 1] += a * flow[top + left + 1] + b * flow[top + right + 1] + c * flow[bottom + left + 1] + d * flow[bottom + right + 1];
}

const across = Float32Array.from({ length: AROUND }, (_, i) => Math.cos((2 * Math.PI * i) / AROUND));
const depth = Float32Array.from({ length: AROUND }, (_, i) => Math.sin((2 * Math.PI * i) / AROUND));

/** Ring 0 is the youngest. x is 0 at the source, and y runs from 0 at the bottom to 1 at the top. */
class Plume {
  points = new Float32Array(RINGS * AROUND * 2);
  time = 15;
  rings = 0;
  due = 0;

  constructor(params) {
    this.params = params;
  }

  /** Run ahead by up to that many rings, until the plume is full grown. */
  grow(count) {
    const goal = Math.min(this.rings + count, RINGS);
    while (this.rings < goal) this.advance(3 * TICK);
  }

  advance(seconds) {
    const { points, params: { spread } } = this;
    this.time += seconds;
    this.carry(0, this.rings, seconds);
    for (this.due += seconds; this.due >= TICK; ) {
      this.due -= TICK;
      points.copyWithin(AROUND * 2, 0);
      this.rings = Math.min(this.rings + 1, RINGS);
      for (let i = 0; i < AROUND; i++) {
        points[2 * i] = across[i] * spread * 0.07;
        points[2 * i + 1] = depth[i] * spread * 0.012 - 0.03;
      }
      this.carry(0, 1, this.due);
    }
  }

  carry(first, last, seconds) {
    const { points, time, params: { rise, swirl, eddy_size, detail, wind, spread } } = this;
    const scale = 27 / eddy_size, fine = scale * 2.3, lift = 0.18 * rise, thick = 1.8 + spread * 1.5;
    const drift = time * lift * 0.92, sway = time * 0.5;
    for (let ring = first; ring < last; ring++) {
      const age = ring / RINGS, stir = seconds * swirl * 0.25 * Math.min(0.25 + age * 3.5, 1);
      const start = ring * AROUND * 2, end = start + AROUND * 2;
      let strayX = 0, strayY = 0;
      for (let i = 0, at = start; at < end; i++, at += 2) {
        const x = points[at], y = points[at + 1], z = depth[i] * thick;
        push(points, at, x * scale + z + sway, (y - drift) * scale + z * 0.6, stir);
        push(points, at, x * fine - z - sway, (y - drift) * fine + z, stir * detail * 0.6);
        strayX += points[at] - x;
        strayY += points[at + 1] - y;
      }
      // Warm air holds its course: a ring is bent by the eddies more than it is carried off by them.
      const sideways = seconds * wind * 0.14 * age - (0.7 * strayX) / AROUND;
      const upwards = seconds * lift * (1.2 - 0.5 * age) - (0.7 * strayY) / AROUND;
      for (let at = start; at < end; at += 2) {
        points[at] += sideways + seconds * spread * 0.045 * across[(at - start) >> 1];
        points[at + 1] += upwards;
      }
    }
  }
}

/** Spread each patch over the pixels that it covers. */
function splat({ points, rings, due, params }, mass, width, height) {
  const zoom = Math.min(height, width * 1.5), centre = width / 2 - params.wind * zoom * 0.15;
  for (let ring = 0; ring < rings - 1; ring++) {
    const age = (ring + due / TICK) / RINGS;
    const amount = (zoom * zoom * (1 - age * age) ** 1.5 * (0.05 + age * 1.3 + age * age * 7)) / (RINGS * AROUND);
    for (let i = 0; i < AROUND; i++) {
      const a = 2 * (ring * AROUND + i), b = 2 * (ring * AROUND + ((i + 1) % AROUND)), c = a + 2 * AROUND, d = b + 2 * AROUND;
      const x = centre + points[a] * zoom, y = height - points[a + 1] * zoom;
      const ux = (points[b] - points[a]) * zoom, uy = (points[a + 1] - points[b + 1]) * zoom;
      const vx = (points[c] - points[a]) * zoom, vy = (points[a + 1] - points[c + 1]) * zoom;
      const wx = (points[d] - points[c]) * zoom - ux, wy = (points[c + 1] - points[d + 1]) * zoom - uy;
      const columns = Math.min(Math.sqrt(ux * ux + uy * uy) * 0.7 + 1, zoom / 11) | 0, rows = Math.min(Math.sqrt(vx * vx + vy * vy) * 0.7 + 1, zoom / 26) | 0;
      const share = amount / (columns * rows);
      for (let row = 0; row < rows; row++) {
        const t = (row + 0.5) / rows, dx = (ux + wx * t) / columns, dy = (uy + wy * t) / columns;
        for (let n = 0, px = x + vx * t + dx / 2, py = y + vy * t + dy / 2; n < columns; n++, px += dx, py += dy) {
          if (px < 0 || py < 0 || px >= width - 1 || py >= height) continue;
          const ix = px | 0, iy = py | 0, at = iy * width + ix, low = (py - iy) * share, high = share - low, s = px - ix;
          mass[at] += high - high * s;
          mass[at + 1] += high * s;
          mass[at + width] += low - low * s;
          mass[at + width + 1] += low * s;
        }
      }
    }
  }
}

/** Colours by thickness, for each of 32 heights: thin smoke is tinted, and thick smoke burns to white. */
function palette({ hue, hue_shift, glow }) {
  const colours = new Uint8ClampedArray(32 * 256 * 4).fill(255);
  for (let band = 0; band < 32; band++) {
    [0, 240, 120].forEach((offset, channel) => {
      const tint = (0.53 + 0.47 * Math.cos(((hue + (hue_shift * band) / 31 + offset) * Math.PI) / 180)) ** 1.6;
      const gain = 0.07 + (1 - glow) * 0.3 + tint * (0.5 + glow * 1.2);
      const dark = [7, 7, 12][channel] + tint * (6 + glow * 20) * (1 - band / 31) ** 2;
      for (let level = 0; level < 256; level++) {
        colours[(band * 256 + level) * 4 + channel] = dark + (255 - dark) * (1 - Math.exp(-gain * (level / 80) ** 1.9));
      }
    });
  }
  return new Uint32Array(colours.buffer);
}

function shade(mass, pixels, colours, width, height, exposure) {
  for (let y = 0; y < height; y++) {
    const band = ((31.99 * (height - y)) / height) << 8, row = y * width;
    const up = y > 0 ? -width : 0, down = y < height - 1 ? width : 0;
    pixels[row] = pixels[row + width - 1] = colours[band];
    for (let at = row + 1; at < row + width - 1; at++) {
      const soft = mass[at] * 2 + mass[at - 1] + mass[at + 1] + mass[at + up] + mass[at + down];
      pixels[at] = colours[soft > 0 ? band + (Math.min(Math.sqrt(soft) * exposure, 255) | 0) : band];
    }
  }
}

export default function smoke(params, element, { saving } = {}) {
  const canvas = element.appendChild(document.createElement("canvas"));
  canvas.style.cssText = "width: 100%; height: 100%; background: #07070c";
  const context = canvas.getContext("2d", { alpha: false });
  const plume = new Plume(params), colours = palette(params);
  const exposure = 78 * Math.sqrt(params.density * params.rise * (0.5 + params.spread * 0.7) * params.swirl ** 0.7 * 0.06);
  let image, mass, frame, before, cost = 4;

  function draw() {
    const shape = (innerWidth || 4) / (innerHeight || 3);
    const pixels = saving ? SAVED_PIXELS : Math.min(innerWidth * innerHeight * devicePixelRatio || PIXELS, PIXELS);
    const width = Math.round(Math.sqrt(pixels * shape)), height = Math.round(width / shape);
    if (image?.width !== width) {
      Object.assign(canvas, { width, height });
      image = context.createImageData(width, height);
      mass = new Float32Array(width * (height + 1));
    }
    splat(plume, mass.fill(0), width, height);
    shade(mass, new Uint32Array(image.data.buffer), colours, width, height, exposure);
    context.putImageData(image, 0, 0);
  }

  function animate(now) {
    frame = requestAnimationFrame(animate);
    before ??= now;
    // Five of these share a thread. A slow device draws fewer frames, and still answers a click at once.
    if (now - before < Math.max(cost * 7, 14)) return;
    const start = performance.now();
    plume.advance(Math.min(now - before, 120) / 1000);
    plume.grow((now - before) / 8);
    draw();
    cost = 0.7 * cost + 0.3 * (performance.now() - start);
    before = now;
  }

  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  plume.grow(still ? RINGS : RINGS / 2);
  draw();
  addEventListener("resize", draw);
  if (!still) frame = requestAnimationFrame(animate);
  return () => {
    cancelAnimationFrame(frame);
    removeEventListener("resize", draw);
  };
}
