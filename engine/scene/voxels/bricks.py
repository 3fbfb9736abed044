"""Cuts voxels into the blocks and bricks of a sparse grid, a block at a time."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...kernels.geometry.voxels import (
    BLOCK_BRICKS,
    BLOCK_SIDE,
    BRICK_SIDE,
    BRICK_VOXELS,
    OCTANT_SIDE,
    Brick,
)
from .description import Grid

_TOP_LEVEL = np.iinfo(np.int16).max
_LARGEST_VALUE = 1e18  # The difference of two values must stay finite.
_BRICKS_A_SIDE = BLOCK_SIDE // BRICK_SIDE


def pieces(bounds: np.ndarray, side: int) -> Iterator[np.ndarray]:
    """The (2, 3) bounds of a box's part in each cube of a lattice. All bounds are inclusive."""
    lower, upper = bounds
    starts = (range(a - a % side, b + 1, side) for a, b in zip(lower, upper, strict=True))
    for start in map(np.array, itertools.product(*starts)):
        yield np.array([np.maximum(start, lower), np.minimum(start + side - 1, upper)])


def whole_bricks(bounds: np.ndarray) -> np.ndarray:
    return np.array([bounds[0] & -BRICK_SIDE, bounds[1] | (BRICK_SIDE - 1)])


def block_counts(bounds: np.ndarray) -> np.ndarray:
    """Along each axis, with a border of background all round."""
    return np.asarray(np.maximum(bounds[1] // BLOCK_SIDE - bounds[0] // BLOCK_SIDE, 0) + 3)


class GridBuilder:
    """Indices are the caller's own, and must lie in the bricks that `bounds` touches.

    At most `most_bricks` may vary inside. Unless `is_exact`, those keep 15 bits of their own range.
    A voxel counts as content if its magnitude is above `clipping`, or always if that is 0.
    """

    def __init__(
        self,
        bounds: np.ndarray,
        most_bricks: int,
        is_exact: bool = False,
        clipping: float = 0.0,
        background: float = 0.0,
    ) -> None:
        self._bounds, self._clipping, self._background = bounds, clipping, background
        self._content = [] if clipping else [bounds]
        self._origin = (bounds[0] // BLOCK_SIDE - 1) * BLOCK_SIDE
        self._blocks = np.zeros(block_counts(bounds), np.int32)
        self._tables: list[np.ndarray] = []  # The bricks of each distinct block.
        self._even_blocks: dict[float, int] = {}  # Their first bricks, by their value.
        self._even_block(background)
        # Pages that are never written take no memory.
        self._levels = np.zeros((most_bricks + 1, BRICK_VOXELS), "f4" if is_exact else "i2")
        self._peaks = np.zeros((most_bricks + 1, 8), np.float32)
        self._stored = 1
        self._largest = 0.0

    def fill(self, bounds: np.ndarray, value: float) -> None:
        """Gives one value to the whole block that holds `bounds`."""
        self._blocks[self._block_of(bounds[0])] = self._even_block(value)
        self._largest = max(self._largest, abs(value))
        if abs(value) > self._clipping > 0:
            self._content.append(bounds)

    def add(self, lower: np.ndarray, values: np.ndarray) -> None:
        """The (x, y, z) voxels from `lower` on, which are whole bricks of one block."""
        counts = np.array(values.shape) // BRICK_SIDE
        cut = values.reshape(counts[0], BRICK_SIDE, counts[1], BRICK_SIDE, counts[2], BRICK_SIDE)
        voxels = cut.transpose(0, 2, 4, 1, 3, 5).reshape(-1, BRICK_VOXELS)
        low, high = voxels.min(axis=1), voxels.max(axis=1)
        largest = np.maximum(-low, high).max()
        if not largest <= _LARGEST_VALUE:
            self.add(lower, _finite(values))
            return
        self._largest = max(self._largest, float(largest))
        if largest > self._clipping > 0:
            self._content.append(lower + _bounds_of(np.abs(values) > self._clipping))

        bricks, varies = Brick.zeros(len(voxels)), low < high
        bricks["low"] = low
        bricks[varies] = self._store(voxels[varies], low[varies], high[varies])
        self._blocks[self._block_of(lower)] = self._new_block(self._background)
        first = lower // BRICK_SIDE % _BRICKS_A_SIDE
        self._tables[-1][tuple(map(slice, first, first + counts))] = bricks.reshape(counts)

    def finish(self, to_mesh: np.ndarray) -> Grid:
        """`to_mesh` maps the caller's indices."""
        shift = np.eye(4)
        shift[:3, 3] = self._origin
        content = np.array(self._content or [self._bounds[0] - np.array([[0], [1]])])
        lower = np.maximum(content[:, 0].min(axis=0), self._bounds[0])
        upper = np.minimum(content[:, 1].max(axis=0), self._bounds[1])
        return Grid(
            to_mesh=to_mesh @ shift,
            bounds=np.array([lower, upper]) - self._origin,
            blocks=self._blocks,
            bricks=np.concatenate(self._tables).ravel(),
            levels=self._levels[: self._stored],
            peaks=self._peaks[: self._stored],
            largest_magnitude=self._largest,
        )

    def _store(self, voxels: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Keeps the levels of bricks that vary, and returns their records. `voxels` is spoilt."""
        bricks, rows = Brick.zeros(len(voxels)), slice(self._stored, self._stored + len(voxels))
        bricks["number"], bricks["step"] = np.arange(rows.start, rows.stop), 1
        if self._levels.dtype == np.int16:
            step = np.maximum((high - low) / _TOP_LEVEL, np.finfo(np.float32).tiny)
            bricks["low"], bricks["step"] = low, step
            voxels -= low[:, None]
            voxels *= 1 / step[:, None]
            np.rint(voxels, out=voxels)
        self._levels[rows] = voxels
        self._peaks[rows] = _octant_peaks(self._levels[rows])
        self._stored = rows.stop
        return bricks

    def _block_of(self, index: np.ndarray) -> tuple[int, ...]:
        return tuple((index - self._origin) // BLOCK_SIDE)

    def _new_block(self, value: float) -> int:
        self._tables.append(Brick.zeros(BLOCK_BRICKS).reshape((_BRICKS_A_SIDE,) * 3))
        self._tables[-1]["low"] = _finite(np.array(value))
        return (len(self._tables) - 1) * BLOCK_BRICKS

    def _even_block(self, value: float) -> int:
        if value not in self._even_blocks:
            self._even_blocks[value] = self._new_block(value)
        return self._even_blocks[value]


def from_dense(
    values: np.ndarray, to_mesh: np.ndarray, is_exact: bool = False, clipping: float = 0.0
) -> Grid:
    """A grid of (x, y, z) voxels, with zeros around them."""
    bounds = np.array([(0, 0, 0), values.shape]) - [[0], [1]]
    padded = np.pad(values.astype(np.float32), [(0, -size % BRICK_SIDE) for size in values.shape])
    builder = GridBuilder(bounds, padded.size // BRICK_VOXELS, is_exact, clipping)
    for lower, upper in pieces(whole_bricks(bounds), BLOCK_SIDE):
        builder.add(lower, padded[tuple(map(slice, lower, upper + 1))])
    return builder.finish(to_mesh)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) <= _LARGEST_VALUE, values, np.float32(0))


def _bounds_of(mask: np.ndarray) -> np.ndarray:
    across_x = np.asarray(mask.any(axis=0))
    shadows = mask.any(axis=(1, 2)), across_x.any(axis=1), across_x.any(axis=0)
    return np.array([np.flatnonzero(shadow)[[0, -1]] for shadow in shadows]).T


def _octant_peaks(levels: np.ndarray) -> np.ndarray:
    """One axis at a time, and by whole slices: NumPy is slow to reduce along a short axis."""
    peaks = levels.reshape(-1, 2, OCTANT_SIDE, 2, OCTANT_SIDE, 2, OCTANT_SIDE)
    for axis in (2, 3, 4):
        a, b, c, d = np.moveaxis(peaks, axis, 0)
        peaks = np.maximum(np.maximum(a, b), np.maximum(c, d))
    return peaks.reshape(-1, 8)
