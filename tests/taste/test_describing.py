import io

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

import dialin
from dialin.descriptions import summarise

SPACE = {"a": (0, 1), "b": (0, 1), "c": (0, 1)}


def study_of(space=SPACE, **options):
    return dialin.Study(space, feedback=dialin.BestOf(4), seed=0, **options)


def apart(a, b):
    return np.linalg.norm(summarise(a) - summarise(b))


def flat(colour, size=(40, 30)):
    return Image.new("RGB", size, colour)


def tone(pitch, rate=16000):
    return rate, 0.5 * np.sin(2 * np.pi * pitch * np.arange(rate // 2) / rate)


def test_an_image_is_one_look_in_any_form(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "look.png")
    opaque = np.dstack([pixels, np.full((48, 64), 255, np.uint8)])
    for form in (
        pixels / 255,
        opaque,
        Image.open(path),
        path,
        str(path),
        path.read_bytes(),
        summarise(pixels),
    ):
        assert apart(pixels, form) == pytest.approx(0, abs=1e-9)


def test_colours_are_the_published_cielab():
    assert 16 * summarise(flat("red"))[:3] == pytest.approx([53.24, 80.09, 67.20], abs=0.05)
    assert apart(flat("red"), flat("red", (7, 300))) == pytest.approx(0)


def test_an_animation_keeps_its_order_in_time():
    rising = [flat((level,) * 3) for level in range(0, 256, 32)]
    rising[0].save(gif := io.BytesIO(), "gif", save_all=True, append_images=rising[1:])
    assert apart(rising, np.array(rising)) == apart(rising, gif.getvalue()) == 0
    assert apart(rising, rising[::-1]) > 5 * apart(rising, rising[::2])


def test_a_sound_is_heard_by_its_pitch_whatever_its_encoding():
    rate, wave = tone(440)
    wavfile.write(file := io.BytesIO(), rate, np.column_stack([wave * 32767] * 2).astype(np.int16))
    same = max(apart(tone(440), file.getvalue()), apart(tone(440), tone(440, 44100)))
    assert 2 * same < apart(tone(440), tone(480)) < apart(tone(440), tone(2000))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b, c: "<b>text</b>", "numbers, an image or a sound"),
        (lambda a, b, c: b"not an image", "numbers, an image or a sound"),
        (lambda a, b, c: [a, np.nan], "not finite"),
        (lambda a, b, c: [a] * (1 + (a > 0.5)), "one kind and size"),
        (lambda a, b, c: np.zeros(100_001), "1 to 100,000"),
        (lambda a, b, c: a if a < 0.1 else None, "20 settings or more"),
        ("preview.js", "needs a function"),
    ],
)
def test_a_bad_description_is_refused_and_nothing_is_stored(function, message):
    study = study_of()
    version = study.version
    with pytest.raises(dialin.Invalid, match=message):
        study.describe(function, 40)
    assert (study.version, study.description) == (version, None)


def test_looks_must_match_their_settings():
    settings = study_of().settings_to_describe(30)
    for count in (29, 31):
        with pytest.raises(dialin.Invalid, match="one for each"):
            study_of().add_description(settings, range(count))


def test_numbers_in_unlike_units_all_count():
    assert study_of().describe(lambda a, b, c: {"ms": 900 * a, "share": b / 10}, 60).features == 2


def test_a_small_space_is_described_whole():
    study = study_of({"size": [1, 2, 3], "bold": [True, False]})
    assert study.describe(lambda size, bold: size + bold).samples == 6


def test_a_description_is_stored_and_lasts_as_long_as_it_fits(tmp_path):
    space = SPACE | {"font": ["serif", "sans", "mono"]}
    study, blind = study_of(space, storage=(path := tmp_path / "study.db")), study_of(space)
    study.describe(lambda a, b, c, font: a + b, 40)
    assert study_of(space | {"a": (0, 0.8)}, storage=path).description.samples == 40
    assert study_of(space | {"font": ["serif", "sans"]}, storage=path).description is None
    study_of(space, storage=path).describe(lambda a, b, c, font: a + b, 40)
    assert dialin.Study.open(path).ask().options != blind.ask().options


def test_a_description_of_noise_changes_no_question():
    rng, described, blind = np.random.default_rng(0), study_of(), study_of()
    found = described.describe(lambda **_: rng.normal(size=12))
    assert (found.features, found.explained) == (0, 0)
    for _ in range(5):
        assert described.tell(described.ask(), 0).options == blind.tell(blind.ask(), 0).options
