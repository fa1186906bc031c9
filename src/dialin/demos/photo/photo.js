// Colour grading, of a lake drawn here or of your own picture.

const PICTURE = null; // or a file beside this one, like "assets/holiday.jpg"
const LONGEST = 900;

function lake() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 900, height: 540 });
  const pen = canvas.getContext("2d"), shore = 350;
  let seed = 11;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const paint = (gradient, ...colours) => {
    colours.forEach((colour, index) => gradient.addColorStop(index / (colours.length - 1), colour));
    pen.fillStyle = gradient;
  };

  paint(pen.createLinearGradient(0, 0, 0, shore), "#35609c", "#7b9cc4", "#e9c3ae", "#f7b877");
  pen.fillRect(0, 0, 900, shore);
  paint(pen.createRadialGradient(585, 178, 0, 585, 178, 260), "#fff3d0e0", "#ffdca850", "#ffd0a018", "#ffd0a000");
  pen.fillRect(0, 0, 900, shore);
  paint(pen.createRadialGradient(585, 178, 14, 585, 178, 30), "#fffdf2", "#fff8e000");
  pen.fillRect(0, 0, 900, shore);
  for (let wisp = 0; wisp < 70; wisp++) {
    pen.setTransform(5 + random() * 5, -0.25, 0, 0.3 + random() * 0.3, random() * 900, 25 + random() * 130);
    paint(pen.createRadialGradient(0, 0, 0, 0, 0, 16), "#ffe9dc38", "#ffe9dc00");
    pen.fillRect(-16, -16, 32, 32);
  }
  pen.resetTransform();

  // Ridges by midpoint displacement, hazier with distance.
  for (const [sides, middle, rough, top, haze] of [
    [130, 225, 105, "#7c7fa8", "#e8b9a0"], [190, 280, 80, "#565f8c", "#c39c98"],
    [245, 325, 55, "#34496a", "#82808e"], [300, 362, 26, "#1f3b3f", "#3c5a54"],
  ]) {
    let ridge = [sides, sides + 25, middle - 15, middle, sides + 20];
    for (let size = rough; ridge.length < 500; size *= 0.53) {
      ridge = ridge.flatMap((y, i) => (i ? [(y + ridge[i - 1]) / 2 + (random() - 0.5) * size, y] : [y]));
    }
    paint(pen.createLinearGradient(0, sides, 0, shore), top, haze);
    pen.fill(new Path2D(`M0 ${shore}${ridge.map((y, i) => `L${(i * 900) / (ridge.length - 1)} ${y}`).join("")}V${shore}z`));
  }
  for (let tree = 0; tree < 150; tree++) {
    const inward = random() ** 1.6, x = tree % 2 ? inward * 340 : 900 - inward * 230, tall = (22 + random() * 62) * (1.15 - inward);
    pen.fillStyle = `hsl(${135 + random() * 35} 32% ${10 + random() * 9}%)`;
    for (let tier = 0; tier < 6; tier++) {
      const half = tall * (0.05 + tier * 0.028);
      pen.fill(new Path2D(`M${x} ${shore - tall * (1 - tier * 0.14)}l${half} ${tall * 0.3}h${-2 * half}z`));
    }
  }

  const land = Object.assign(document.createElement("canvas"), { width: 900, height: shore });
  land.getContext("2d").drawImage(canvas, 0, 0);
  for (let y = 0; y < 540 - shore; y++) {
    const ripple = Math.sin(y ** 0.8 * 2.1) * y * 0.035 + (random() - 0.5) * y * 0.05;
    pen.drawImage(land, 0, shore - 1 - y * 1.35, 900, 1, ripple - 14, shore + y, 928, 1);
  }
  paint(pen.createLinearGradient(0, shore, 0, 540), "#20405a30", "#12304ca0");
  pen.fillRect(0, shore, 900, 540);
  pen.fillStyle = "#b8432e";
  pen.fill(new Path2D("M396 428q42 7 84 0q-6 12-20 12h-44q-14 0-20-12z"));
  pen.fillStyle = "#1b2230";
  pen.fill(new Path2D("M431 432l2-15h8l3 15zM433 412a4 4 0 1 0 8 0a4 4 0 1 0-8 0M428 415l25 28l2-1l-26-28z"));
  return canvas;
}

const picture = PICTURE ? await createImageBitmap(await (await fetch(PICTURE)).blob()) : lake();
const canvas = document.createElement("canvas");
canvas.style.cssText = "width: 100%; height: 100%; object-fit: contain; background: #141416";
let original, graded;

/** The picture's pixels, with its longer side at most that long. */
function load(longest) {
  const scale = Math.min(longest / Math.max(picture.width, picture.height), 1);
  const [width, height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
  if (original?.width === width) return;
  const pen = Object.assign(canvas, { width, height }).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(picture, 0, 0, width, height);
  original = pen.getImageData(0, 0, width, height);
  graded = new ImageData(original.data.slice(), width, height);
}

function curve(stops, contrast) {
  return Float32Array.from({ length: 256 }, (_, level) => {
    const light = (level / 255) * 2 ** (stops / 2.2);
    return 255 * 0.46 * (light / 0.46) ** contrast;
  });
}

export default function photo({ exposure, contrast, saturation, warmth, tint, vignette }, element, { saving } = {}) {
  load(saving ? Infinity : Math.min(innerWidth * devicePixelRatio || LONGEST, LONGEST));
  const { width, height } = original;
  const [reds, greens, blues] = [warmth * 0.45, -tint * 0.25, -warmth * 0.45].map((cast) => curve(exposure + cast, contrast));
  const from = original.data, to = graded.data;
  for (let y = 0, at = 0; y < height; y++) {
    const down = (y / height - 0.5) ** 2;
    for (let x = 0; x < width; x++, at += 4) {
      const red = reds[from[at]], green = greens[from[at + 1]], blue = blues[from[at + 2]];
      const side = x / width - 0.5, shade = 1 - vignette * 1.5 * (side * side + down);
      const grey = (0.2126 * red + 0.7152 * green + 0.0722 * blue) * (1 - saturation);
      to[at] = (grey + red * saturation) * shade;
      to[at + 1] = (grey + green * saturation) * shade;
      to[at + 2] = (grey + blue * saturation) * shade;
    }
  }
  element.appendChild(canvas).getContext("2d").putImageData(graded, 0, 0);
}
