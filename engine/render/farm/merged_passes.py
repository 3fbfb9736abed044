"""The passes of sample ranges that a plain mean would merge wrongly."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ...kernels.film.passes import COLOR_OF, NAMES_BEFORE_BLENDER_5

_COLOR_NAMES = {light.label: colour.label for light, colour in COLOR_OF.items()} | {
    NAMES_BEFORE_BLENDER_5[light]: NAMES_BEFORE_BLENDER_5[colour]
    for light, colour in COLOR_OF.items()
}
_MATTE_CHANNEL = re.compile(r"(.*\bCrypto(?:Object|Material|Asset))\d\d\.[rgba]", re.I | re.S)


def colour_channel(channel: str) -> str | None:
    """The channel by which one such as "ViewLayer.Diffuse Direct.R" has been divided."""
    *layer, name, letter = ("", channel) if "." not in channel else channel.split(".")
    return ".".join((*layer, _COLOR_NAMES[name], letter)) if name in _COLOR_NAMES else None


def matte_of(channel: str) -> str | None:
    """Such as "ViewLayer.CryptoObject"."""
    found = _MATTE_CHANNEL.fullmatch(channel)
    return found and found[1]


def matte_channels(matte: str, channels: Collection[str]) -> list[str]:
    """In order: the first rank's id and coverage, then the second's, and so on."""
    own = [channel for channel in channels if matte_of(channel) == matte]
    return sorted(own, key=lambda channel: (channel[:-1], "rgba".index(channel[-1].lower())))


def merged_light(
    ratios: Iterable[np.ndarray], colours: Iterable[np.ndarray], plain_mean: np.ndarray
) -> np.ndarray:
    """Each of `colours` is already multiplied by its samples."""
    light, total = np.zeros(plain_mean.shape), np.zeros(plain_mean.shape)
    for ratio, colour in zip(ratios, colours, strict=True):
        light += ratio * colour
        total += colour
    return np.divide(light, total, out=plain_mean.astype(float), where=total != 0)


def merged_matte(mattes: Iterable[np.ndarray], shares: Sequence[float]) -> np.ndarray:
    """Each is (height, width, 2 * ranks), in the order of `matte_channels`."""
    merged = None
    for matte, share in zip(mattes, shares, strict=True):
        new_ids, new_coverage = matte[..., ::2], matte[..., 1::2] * np.float32(share)
        merged = np.zeros_like(matte) if merged is None else merged
        ids, coverage = merged[..., ::2], merged[..., 1::2]
        for rank in range(ids.shape[2]):
            is_same = new_ids == ids[..., rank, None]
            coverage[..., rank] += new_coverage.sum(axis=2, where=is_same)
            new_coverage[is_same] = 0
        all_ids, all_coverage = np.dstack([ids, new_ids]), np.dstack([coverage, new_coverage])
        order = np.argsort(-all_coverage, kind="stable")[..., : ids.shape[2]]
        coverage[:] = np.take_along_axis(all_coverage, order, 2)
        ids[:] = np.where(coverage > 0, np.take_along_axis(all_ids, order, 2), 0)
    assert merged is not None
    return merged
