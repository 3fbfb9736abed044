"""Reads VDB files with OpenVDB's Python module, which Blender ships.

OpenVDB trusts a file's contents, so a damaged one can crash it. `vdb_process` guards against that.
"""

import importlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import SeidelError
from ...kernels.geometry.voxels import BLOCK_SIDE
from .bricks import GridBuilder, block_counts, pieces, whole_bricks
from .description import Channels, box_corners
from .vdb_length import is_cut_short

MODULE_NAMES = ("openvdb", "pyopenvdb")  # The second is its name before Blender 4.4.
_TOP_NODE_SIDE = 4096  # In voxels. OpenVDB's tree has nodes of this size, then blocks, then bricks.
_BLOCK_DEPTH = 2  # In that tree. What is stored higher up is even over a whole block.
_BYTES_PER_BLOCK = 4


class Query(NamedTuple):
    path: str
    names: Collection[str]  # The grids to read. The file need not have them.
    is_exact: bool = False
    clipping: float = 0.0


class Contents(NamedTuple):
    needed_bytes: int  # To read the grids that were asked for.
    grids: dict[str, Channels] | None  # None if they would not fit.
    extent: np.ndarray  # (points, 3): corners of boxes around all the file's grids, read or not.


def openvdb() -> Any:
    """The module, or None if this Python has none."""
    for name in MODULE_NAMES:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return None


def damaged(path: str, reason: object) -> SeidelError:
    return SeidelError(
        f'The VDB file "{path}" is damaged, or of a kind that cannot be read ({reason}). '
        "Export or bake it again, with grids of floats or of vectors."
    )


def read(query: Query, room_bytes: int) -> Contents:
    module = openvdb()
    try:
        if is_cut_short(Path(query.path)):
            raise EOFError("it ends too soon")
        # Of two grids with one name, Cycles reads the first.
        headers = {each.name: each for each in module.readAllGridMetadata(query.path)[::-1]}
        extent = np.reshape([*map(_extent, filter(_declares_voxels, headers.values()))], (-1, 3))
        names = [name for name in headers if name in query.names]
        needed = _needed_bytes([headers[name] for name in names], query)
        if needed > room_bytes:
            return Contents(needed, None, extent)
        grids = {name: _convert(module.read(query.path, name), query) for name in names}
    except Exception as error:  # OpenVDB has many kinds, and nonsense in a file causes others.
        raise damaged(query.path, str(error).strip() or type(error).__name__) from None
    return Contents(needed, grids, extent)


def _declared_bounds(header: Any) -> np.ndarray:
    lower = header.metadata.get("file_bbox_min", (0, 0, 0))
    return np.array([lower, header.metadata.get("file_bbox_max", (-1, -1, -1))], np.int64)


def _declares_voxels(header: Any) -> bool:
    lower, upper = _declared_bounds(header)
    return bool((lower <= upper).all())


def _extent(header: Any) -> np.ndarray:
    """Blender's bounds, which Generated coordinates span, are those of whole bricks."""
    return box_corners(
        _to_mesh(header), whole_bricks(_declared_bounds(header)) + np.array([[-0.5], [0.5]])
    )


def _needed_bytes(headers: list[Any], query: Query) -> int:
    """OpenVDB holds one grid at a time, beside the bricks of all."""
    file_bytes = Path(query.path).stat().st_size
    loaded = [each.metadata.get("file_mem_bytes", file_bytes) for each in headers]
    blocks = sum(block_counts(_declared_bounds(each)).prod(dtype=float) for each in headers)
    kept = sum(loaded) * (1.0 if query.is_exact else 0.5) + blocks * _BYTES_PER_BLOCK
    return int(max(loaded, default=0) + kept)


def _to_mesh(grid: Any) -> np.ndarray:
    """The module gives out no matrix, but it maps points."""
    origin, *ends = np.array([grid.transform.indexToWorld(each) for each in np.eye(4, 3, -1)])
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([*(ends - origin), origin])
    if not 0 < abs(np.linalg.det(matrix)) < np.inf:
        raise ValueError(f'the voxels of "{grid.name}" have no size')
    return matrix


def _convert(grid: Any, query: Query) -> Channels:
    count = grid.activeVoxelCount()
    if count != grid.metadata.get("file_voxel_count", count):
        raise ValueError(f'"{grid.name}" lacks some of its voxels')
    if count == 0:
        return ()
    bounds = np.array(grid.evalActiveVoxelBoundingBox(), np.int64)
    background = np.asarray(grid.background, np.float32)
    builders = [
        GridBuilder(bounds, grid.leafCount(), query.is_exact, query.clipping, value)
        for value in background.ravel().tolist()
    ]
    accessor = grid.getConstAccessor()
    for piece in _blocks_in_tree(accessor, whole_bricks(bounds)):
        lower = tuple(piece[0].tolist())
        if accessor.getValueDepth(lower) < _BLOCK_DEPTH:
            even = np.ravel(accessor.getValue(lower)).tolist()
            for builder, value in zip(builders, even, strict=True):
                builder.fill(piece, float(value))
            continue
        values = np.empty((*(piece[1] - piece[0] + 1), *background.shape), np.float32)
        grid.copyToArray(values, lower)
        for channel, builder in enumerate(builders):
            builder.add(piece[0], values[..., channel] if background.ndim else values)
    return tuple(builder.finish(_to_mesh(grid)) for builder in builders)


def _blocks_in_tree(accessor: Any, bounds: np.ndarray) -> Iterator[np.ndarray]:
    """The part of the bounds in each block, but for those that lie far from any voxel."""
    for piece in pieces(bounds, _TOP_NODE_SIDE):
        if accessor.getValueDepth(tuple(piece[0].tolist())) >= 0:
            yield from pieces(piece, BLOCK_SIDE)
