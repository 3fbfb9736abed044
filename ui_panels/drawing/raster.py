"""Antialiased lines and polygons in NumPy. A Blender panel can show pixels, but cannot draw."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Colour = tuple[float, float, float]

_MARGIN = 0.04
_STEP_PIXELS = 0.7


class Canvas:
    """Shows `left` to `right`, and `radius` above and below zero, at one scale."""

    def __init__(
        self, width: int, height: int, left: float, right: float, radius: float, colour: Colour
    ) -> None:
        self._size = np.array([width, height])
        self._centre = np.array([0.5 * (left + right), 0.0])
        extent = np.maximum((right - left, 2.0 * radius), 1e-6)
        self._scale = (1.0 - 2.0 * _MARGIN) * (self._size / extent).min()
        self._colours = np.full((height * width, 3), colour, dtype=np.float32)

    def stroke(self, lines: Sequence[Points], colour: Colour, weight: float = 1.0) -> None:
        """Lays dots along each line, each shared between its four nearest pixels."""
        if not lines:
            return
        starts = self._to_pixels(np.concatenate([line[:-1] for line in lines]))
        spans = self._to_pixels(np.concatenate([line[1:] for line in lines])) - starts
        lengths = np.hypot(*spans.T)
        counts = np.ceil(np.minimum(lengths, self._size.sum()) / _STEP_PIXELS).astype(int)
        segment = np.repeat(np.arange(len(counts)), counts)
        along = (_ranks(counts) + 0.5) / counts[segment]
        dots = starts[segment] + along[:, np.newaxis] * spans[segment] - 0.5
        ink = weight * (lengths[segment] / counts[segment])

        corner = np.floor(dots).astype(int)
        ahead = dots - corner
        coverage = np.zeros(self._size.prod())
        for offset in ((0, 0), (0, 1), (1, 0), (1, 1)):
            pixel = corner + offset
            share = ink * np.where(offset, ahead, 1.0 - ahead).prod(axis=1)
            shown = ((pixel >= 0) & (pixel < self._size)).all(axis=1)
            np.add.at(coverage, pixel[shown] @ (1, self._size[0]), share[shown])
        self._blend(coverage, colour)

    def fill(self, polygons: Sequence[Points], colour: Colour) -> None:
        """Marks where each edge crosses each row of pixels, then sums along the rows."""
        if not polygons:
            return
        width, height = self._size
        outlines = [polygon if _is_clockwise(polygon) else polygon[::-1] for polygon in polygons]
        starts = self._to_pixels(np.concatenate(outlines))
        ends = self._to_pixels(np.concatenate([np.roll(outline, -1, 0) for outline in outlines]))
        first, last = (np.clip(np.round(p[:, 1]), 0, height).astype(int) for p in (starts, ends))
        counts = abs(last - first)
        edge = np.repeat(np.arange(len(counts)), counts)
        rows = np.minimum(first, last)[edge] + _ranks(counts)
        spans = (ends - starts)[edge]
        x = starts[edge, 0] + (rows + 0.5 - starts[edge, 1]) * spans[:, 0] / spans[:, 1]
        crossings = np.zeros((height, width + 1))
        np.add.at(
            crossings, (rows, np.clip(np.round(x), 0, width).astype(int)), np.sign(spans[:, 1])
        )
        self._blend(crossings.cumsum(axis=1)[:, :-1].ravel(), colour)

    def pixels(self) -> NDArray[np.uint8]:
        rgba = np.full((len(self._colours), 4), 255, dtype=np.uint8)
        rgba[:, :3] = 255.0 * self._colours + 0.5
        return rgba.reshape(self._size[1], self._size[0], 4)

    def _to_pixels(self, points: Points) -> Points:
        return (points - self._centre) * self._scale + 0.5 * self._size

    def _blend(self, coverage: NDArray[np.float64], colour: Colour) -> None:
        touched = np.flatnonzero(coverage > 0.0)
        opacity = np.minimum(coverage[touched], 1.0)[:, np.newaxis]
        self._colours[touched] += opacity * (colour - self._colours[touched])


def _ranks(counts: NDArray[np.int_]) -> NDArray[np.int_]:
    """0 up to each count in turn: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)


def _is_clockwise(polygon: Points) -> bool:
    x, y = polygon.T
    return bool(x @ np.roll(y, -1) < y @ np.roll(x, -1))
