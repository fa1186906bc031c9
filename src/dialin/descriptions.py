"""A look (numbers, an image, an animation or a sound) as a short vector, in which near means alike."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dialin.errors import Invalid, shown

Vector = NDArray[np.float64]

MAX_NUMBERS = 100_000
_SIDE, _MOMENTS, _MAX_FRAMES = 32, 4, 32
_BANDS, _SLICES = 32, 16
# Linear sRGB to XYZ, over the white of daylight (IEC 61966-2-1).
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_TO_XYZ /= _TO_XYZ.sum(1, keepdims=True)


def summarise(look: Any) -> Vector:
    """One look as a flat vector, which is itself a look: keep these in place of many large images.

    Args:
        look: numbers, also in lists, arrays or a dict; an image (Pillow's, a matplotlib figure, or an array
            of height by width by 3 or 4, from 0 to 255 if whole and from 0 to 1 if not); an animation (a
            list or array of images); a sound, as `(rate, samples)`; or an image or WAV file, as its path or
            its bytes.

    Returns:
        For an image, its colours in CIELAB by place, their spread, and its edges. For an animation, the same
        at four moments, and its motion. For a sound, its loudness by pitch and time. Numbers are kept.

    Raises:
        Invalid: it is none of these, or holds a value that is not finite, or over 100,000 numbers.

    Example:
        >>> dialin.descriptions.summarise({"width": 3, "corners": [1, 2]})
        array([1., 2., 3.])
    """
    try:
        vector = _summary(look)
    except (TypeError, ValueError, OverflowError, OSError) as error:
        raise Invalid(f"A look is numbers, an image or a sound; got {shown(look)} ({error}).") from None
    if not 0 < len(vector) <= MAX_NUMBERS:
        raise Invalid(f"A look has 1 to {MAX_NUMBERS:,} numbers; got {len(vector):,}.")
    if not np.isfinite(vector).all():
        raise Invalid("A look holds a value that is not finite. Give None for one that cannot be made.")
    return vector


def _summary(look: Any) -> Vector:
    if isinstance(look, Mapping):
        return np.concatenate([_summary(look[name]) for name in sorted(look)])
    if isinstance(look, str | os.PathLike):
        look = Path(look).read_bytes()
    if hasattr(figure := getattr(look, "figure", look), "savefig"):
        figure.savefig(png := io.BytesIO(), format="png", dpi=48)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
        look = png.getvalue()
    if isinstance(look, bytes):
        return _file(look)
    if isinstance(look, tuple) and len(look) == 2 and isinstance(look[0], Real) and np.ndim(look[1]):
        return _sound(float(look[0]), np.asarray(look[1]))
    if _is_image(look):
        return _still(_lab(look))
    if (isinstance(look, list | tuple) or np.ndim(look) == 4) and len(look) and _is_image(look[0]):
        return _animation(look)
    return np.asarray(look, float).ravel()


def _is_image(look: Any) -> bool:
    if isinstance(look, np.ndarray):
        is_grey = look.ndim == 2 and look.dtype == np.uint8
        return is_grey or (look.ndim == 3 and look.shape[2] in (3, 4))
    return hasattr(look, "getbands")


def _file(content: bytes) -> Vector:
    if content[8:12] == b"WAVE":
        from scipy.io import wavfile

        return _sound(*wavfile.read(io.BytesIO(content)))
    from PIL import Image, ImageSequence

    image = Image.open(io.BytesIO(content))
    frames = [frame.convert("RGBA") for frame in ImageSequence.Iterator(image)]
    return _animation(frames) if len(frames) > 1 else _still(_lab(frames[0]))


def _lab(image: Any) -> Vector:
    """Shrunk, and laid on grey so that both light and dark marks show."""
    from PIL import Image

    if isinstance(image, np.ndarray):
        if not np.isfinite(image).all():
            raise ValueError("a pixel is not finite")
        levels = image if image.dtype.kind in "iu" else np.rint(image * 255.0)
        image = Image.fromarray(np.clip(levels, 0, 255).astype(np.uint8))
    pixels = np.asarray(image.convert("RGBA").resize((_SIDE, _SIDE), Image.Resampling.BOX)) / 255
    rgb = 0.5 + (pixels[..., :3] - 0.5) * pixels[..., 3:]
    xyz = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ _TO_XYZ.T
    f = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz / (3 * (6 / 29) ** 2) + 4 / 29)
    return np.asarray(f @ np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]]) - [16, 0, 0])


def _blocks(pixels: Vector, side: int) -> Vector:
    """Block means, scaled so that a distance is a root mean square over the picture."""
    size = _SIDE // side
    return np.asarray(pixels.reshape(side, size, side, size, -1).mean((1, 3)).ravel() / side)


def _still(lab: Vector) -> Vector:
    spread = np.quantile(lab.reshape(-1, 3), (np.arange(16) + 0.5) / 16, axis=0).ravel() / 4
    edges = np.sqrt(sum((slope**2).sum(2) for slope in np.gradient(lab, axis=(0, 1))))
    return np.concatenate([_blocks(lab, 16), spread / 2, _blocks(edges, 4)])


def _animation(frames: Sequence[Any]) -> Vector:
    """Frames are averaged, as their exact detail is often chance."""
    count = int(np.clip(len(frames), _MOMENTS, _MAX_FRAMES))
    labs = np.array([_lab(frames[at * len(frames) // count]) for at in range(count)])
    moments = [part.mean(0) for part in np.array_split(np.array([_still(lab) for lab in labs]), _MOMENTS)]
    motion = np.linalg.norm(np.diff(labs, axis=0), axis=3).mean(0)
    return np.concatenate([*moments, _blocks(motion, 4)])


def _sound(rate: float, samples: NDArray[Any]) -> Vector:
    if not rate > 0 or not samples.size or samples.ndim > 2:
        raise ValueError("a sound needs a rate above 0, and samples for each channel")
    wave = samples.astype(float)
    if samples.dtype.kind in "iu":
        wave = wave / 2 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    wave = wave if wave.ndim == 1 else wave.mean(int(np.argmin(wave.shape)))
    size = int(np.clip(0.04 * rate, 16, 8192))
    padded = np.pad(wave, (0, max(_SLICES * size // 2 + size - len(wave), 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, size)[:: size // 2] * np.hanning(size)
    power = abs(np.fft.rfft(windows) / size) ** 2
    # Overlapping bands, evenly spaced in mels up to 16 kHz.
    band = (_BANDS - 1) * np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700) / np.log1p(16000 / 700)
    bands = power @ np.maximum(1 - abs(band[:, None] - np.arange(_BANDS)), 0)
    # Loudness grows as intensity to the power of 0.3 (Stevens 1957).
    loudness = np.array([part.mean(0) for part in np.array_split(bands, _SLICES)]) ** 0.3
    return np.append(loudness, np.log(len(wave) / rate))
