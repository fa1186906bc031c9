"""Files as a baker and a designer would bring them. The baker's results are simulated."""

import random
from datetime import date, timedelta

import openpyxl

HEADER = [
    "Run",
    "Date",
    "Flour (%)",
    "Butter (%)",
    "Sugar (%)",
    "Oven (°C)",
    "Time (min)",
    "Leavener",
    "Formula",
]
HEADER += ["Taste", "Hardness (N)", "Notes"]
FORMULAS = {"soda": "NaHCO3", "ammonia": "NH4HCO3", "potash": "K2CO3"}


def baked(row):
    """Taste and hardness."""
    taste = 9 - ((row["Butter (%)"] - 30) / 9) ** 2 - ((row["Oven (°C)"] - 185) / 22) ** 2
    hardness = 12 + 0.6 * row["Time (min)"] + 0.08 * (row["Oven (°C)"] - 160)
    noise = random.Random(f"{taste:.3f}").gauss
    return round(taste - (row["Leavener"] == "potash") + noise(0, 0.2), 1), round(hardness + noise(0, 0.6), 1)


def messy_workbook(path, count=24):
    rng, book = random.Random(3), openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Ask Sam before changing the oven"])
    sheet = book.create_sheet("Trials")
    for row in [["Shortbread trials, spring"], [], HEADER]:
        sheet.append(row)
    sheet.merge_cells("A1:F1")
    for run in range(count):
        butter, sugar, leavener = rng.randrange(36, 80) / 2, rng.randrange(10, 26), rng.choice([*FORMULAS])
        cells = [101 + run, date(2026, 3, 2) + timedelta(run // 4), 100 - butter - sugar, butter, sugar]
        cells += [rng.randrange(160, 215, 5), rng.randrange(10, 25), leavener, FORMULAS[leavener]]
        cells += [
            *baked(dict(zip(HEADER, cells))),
            {4: "<img src=x onerror=alert(1)>", 9: "a bit pale"}.get(run),
        ]
        if run == 7:
            cells[7], cells[9:11] = f"{leavener.title()} ", ["failed", None]
        sheet.append(cells)
        if run == 11:
            sheet.append([])
    sheet.append([])
    sheet.append(["Average", *[None] * 8, "=AVERAGE(J4:J28)"])
    book.save(path)
    return path


CARD = """:root {
  --radius: 12px; /* 0 to 32 */
  --padding: 20px;
  --title-size: 1.25rem;
  --accent: #5145e0;
  --font: "Inter", sans-serif;
}
@media (prefers-color-scheme: dark) { :root { --accent: #a29bff; } }
.card {
  --lift: 6px;
  width: 220px; padding: var(--padding); border-radius: var(--radius); font-family: var(--font);
  background: white; color: #222; box-shadow: 0 var(--lift) calc(var(--lift) * 3) #0003;
}
.card__title { margin: 0; font-size: var(--title-size); }
.card__text { color: #555; font-size: 14px; }
.card .button { padding: 8px 16px; border: 0; border-radius: var(--radius); }
.card .button { background: var(--accent); color: white; }
.card .button:hover { filter: brightness(1.1); }
"""

RINGS = """precision mediump float;
uniform vec2 u_resolution;
uniform float u_time;
uniform float rings; // 4 to 40 = 18
uniform float softness = 0.4;
uniform vec3 tint; // #ff7a45
// uniform float unused;

void main() {
  vec2 place = (gl_FragCoord.xy - 0.5 * u_resolution) / u_resolution.y;
  float wave = 0.5 + 0.5 * sin(length(place) * rings - u_time);
  float edge = smoothstep(0.49 - softness / 2.0, 0.51 + softness / 2.0, wave);
  gl_FragColor = vec4(tint * mix(0.2, 1.0, edge), 1.0);
}
"""

DOTS = """// A row of dots.
export const parameters = {
  count: { min: 2, max: 9, integer: true, default: 4 }, // how many
  'size': [.5, 3],
  shape: ['round', "it's square"],
  filled: true,
};
export default ({ count, size }, element) => {
  element.textContent = "●".repeat(count);
  element.style.fontSize = `${size}rem`;
};
"""
