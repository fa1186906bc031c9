"""How many times fewer answers do the real demos need, once the page has described their previews?

    python -m benchmarks.trials.described_demos [--seeds N] [--first SEED] [DEMO...]

A simulated person has a random setting's rendering in mind, and judges what Chromium draws, at another size
and at other moments than the description, and not by its CIELAB means. Half of their measure is colour: the
Hellinger distance of RGB histograms. The other half is form: for a still, structural similarity of luma
(Wang et al. 2004); for an animation, whose exact curls are chance, how far its light would have to move
across and down. They feel the log of that distance, with noise, and 3% of their answers are careless.
Regret is the best's distance, as a share of a typical setting's. The range holds 90% of resampled seeds.
"""

import argparse
import base64
import tempfile
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
from playwright.sync_api import Page
from scipy.ndimage import gaussian_filter

import dialin
from benchmarks.measure import bracketed, curve, resampled_speedups
from benchmarks.speed.web_click import chromium
from dialin import demos
from dialin.space import Params
from dialin.web.served import ServedStudy, from_file
from dialin.web.server import Server

ANSWERS = {"smoke": 24, "photo": 12, "poster": 16}
WIDTH, HEIGHT, MOMENTS = 48, 36, [300, 600, 900, 1100, 1400]
NOISE, CARELESS, FLOOR = 0.12, 0.03, 0.03
PLACES = {"slider": np.linspace(0, 1, 21).tolist(), "plane": list(product(np.linspace(0, 1, 5), repeat=2))}
Seen = tuple[np.ndarray, np.ndarray]  # luma by moment, and the square roots of a histogram

DRAW = """async ([key, settings, options]) => {
  const { Studio } = await import("../../static/studio.js");
  window.studio ??= new Studio({ key }, 128, 96);
  const text = ({ data }) => btoa(String.fromCharCode(...data));
  return Promise.all(settings.map(async (params) => (await studio.take(params, options)).pictures.map(text)));
}"""


class Eye:
    def __init__(self, page: Page, key: str) -> None:
        self._page, self._key = page, key

    def see(self, settings: list[Params]) -> list[Seen]:
        drawn = self._page.evaluate(
            DRAW, [self._key, settings, {"size": [WIDTH, HEIGHT], "moments": MOMENTS}]
        )
        return [impression(b"".join(map(base64.b64decode, frames))) for frames in drawn]


def impression(pixels: bytes) -> Seen:
    rgb = np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH, 4)[..., :3] / 255
    counts = np.histogramdd(rgb.reshape(-1, 3), bins=16, range=[(0, 1)] * 3)[0]
    return rgb @ [0.299, 0.587, 0.114], np.sqrt(gaussian_filter(counts, 0.7) / counts.sum())


def differences(a: Seen, b: Seen) -> np.ndarray:
    """In form, and in colour."""
    form = (_unlike_stills if len(a[0]) == 1 else _light_moved)(a[0].mean(0), b[0].mean(0))
    return np.array([form, np.linalg.norm(a[1] - b[1])])


def _light_moved(x: np.ndarray, y: np.ndarray) -> float:
    """The earth mover's distance along each axis."""
    return sum(np.abs((x / x.sum() - y / y.sum()).sum(axis).cumsum()).mean() for axis in (0, 1))


def _unlike_stills(x: np.ndarray, y: np.ndarray) -> float:
    mx, my, xx, yy, xy = (gaussian_filter(each, 2.0) for each in (x, y, x * x, y * y, x * y))
    brightness = (2 * mx * my + 1e-4) / (mx**2 + my**2 + 1e-4)
    structure = (2 * (xy - mx * my) + 9e-4) / (xx - mx**2 + yy - my**2 + 9e-4)
    return np.sqrt(max(1 - (brightness * structure).mean(), 0))


def regrets(study: dialin.Study, eye: Eye, wanted: Seen, others: list[Seen], answers: int) -> list[float]:
    rng, found = np.random.default_rng(study.spec.seed), []
    typical = np.median([differences(wanted, each) for each in others], axis=0)

    def distances(settings: list[Params]) -> np.ndarray:
        return np.array([(differences(wanted, each) / typical).mean() for each in eye.see(settings)])

    for _ in range(answers):
        places = PLACES.get((trial := study.ask()).feedback.kind)
        felt = -np.log(distances(list(map(trial.at, places)) if places else trial.options) + 0.1)
        felt += NOISE * rng.gumbel(size=len(felt))
        chosen = int(rng.integers(len(felt)) if rng.random() < CARELESS else felt.argmax())
        study.tell(trial, places[chosen] if places else chosen)
        found.append(max(distances([study.best().params])[0], FLOOR))
    return found


def compare(page: Page, demo: str, seeds: range, folder: Path) -> None:
    served = from_file(file := demos.copy(demo, folder))
    assert isinstance(served, ServedStudy)
    keys = {key: value for key, value in tomllib.loads(file.read_text("utf-8")).items() if key != "page"}
    with Server([served], port=0).start() as server:
        page.goto(server.links["Dashboard"])
        while (description := served.study.description) is None:
            page.wait_for_timeout(200)
        eye, runs = Eye(page, served.preview_key), ([], [])
        others = eye.see(description.settings[:48])
        for seed in seeds:
            (wanted,) = eye.see(dialin.Study(**keys, seed=10**6 + seed).settings_to_describe(20)[:1])
            for is_described, run in enumerate(runs):
                study = dialin.Study(**keys, seed=seed)
                if is_described:
                    study.add_description(description.settings, description.looks)
                run.append(regrets(study, eye, wanted, others, ANSWERS[demo]))
    plain, described = np.log(runs)
    ends = " to ".join(f"{np.exp(curve(each)[-1]):.2f}" for each in (plain, described))
    gain = bracketed(resampled_speedups(described, plain, np.random.default_rng(0)))
    print(f"{demo:7} {gain} fewer answers; regret after {ANSWERS[demo]}: {ends}; {description}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demos", nargs="*", default=["smoke", "photo"])
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for demo in options.demos:
            seeds = range(options.first, options.first + options.seeds)
            compare(browser.new_page(), demo, seeds, Path(folder, demo))


if __name__ == "__main__":
    main()
