"""Packs a volume's grids into the tables that kernels read. Their arrays are shared."""

from collections.abc import Sequence

import numpy as np

from ...kernels.geometry import voxels as packed
from ...kernels.vector_math import Transform
from ..attribute_keys import AttributeKey
from .description import Channels, Grid, Voxels


def _pack_grid(grid: Grid) -> packed.Grid:
    axes = dict(zip(Transform.layout().fields, np.linalg.inv(grid.to_mesh)[:3].T, strict=True))
    _, y_blocks, z_blocks = grid.blocks.shape
    return packed.Grid(
        to_index=Transform(**axes),
        size=np.array(grid.blocks.shape) * packed.BLOCK_SIDE,
        x_stride=y_blocks * z_blocks,
        y_stride=z_blocks,
        blocks=grid.blocks,
        bricks=grid.bricks,
        peaks=grid.peaks,
        **{"short_levels" if grid.levels.dtype == np.int16 else "float_levels": grid.levels},
    )


def _pack_channels(channels: Channels) -> list[packed.Grid]:
    return [_pack_grid(grid) for grid in channels]


def pack_voxels(voxels: Voxels, keys: Sequence[AttributeKey]) -> packed.Voxels:
    found = [voxels.grids.get(key.name, ()) if key.kind.may_be_voxels else () for key in keys]
    result = packed.Voxels(
        attributes=[packed.VoxelAttribute(channels=_pack_channels(each)) for each in found],
        is_cubic=voxels.is_cubic,
        is_density_in_object_space=voxels.is_density_in_object_space,
    )
    if (flow := voxels.flow) is not None:
        result.velocity = _pack_channels(flow.velocity)
        result.velocity_scale, result.still_time = flow.scale, flow.still_time
        result.longest_move = flow.longest_move
    return result
