"""Sparse voxel grids, and the values between their voxels.

A grid is cut as OpenVDB cuts it (Museth 2013): into blocks of 128 voxels a side, and those into
bricks of 8. A brick whose voxels are all equal stores none, and equal blocks are stored once.
"""

from ...compiler import (
    Array,
    Float4,
    Int16,
    Int32,
    Struct,
    Vec3,
    floor,
    inline,
    kernel,
    maximum,
    minimum,
)
from ..vector_math import Transform, lerp, transform_point

BLOCK_SIDE, BRICK_SIDE, OCTANT_SIDE = 128, 8, 4  # In voxels.
BRICK_VOXELS = BRICK_SIDE**3
BLOCK_BRICKS = (BLOCK_SIDE // BRICK_SIDE) ** 3


class Brick(Struct):
    """Each of its voxels is `low + step * level`."""

    low: float
    step: float
    number: Int32  # Of its levels and its peaks. Number 0 has only zeros.


class Grid(Struct):
    """One number at each voxel. Its outermost blocks hold nothing but the background."""

    to_index: Transform  # From the mesh's space. Voxels are centred on whole numbers.
    size: Vec3  # In voxels.
    x_stride: Int32  # In `blocks`.
    y_stride: Int32
    blocks: Array[Int32]  # Each one's first brick, which is 0 for the background.
    bricks: Array[Brick]
    short_levels: Array[Int16]  # This or the next is empty.
    float_levels: Array[float]
    peaks: Array[float]  # The highest level in each octant of a brick.


class VoxelAttribute(Struct):
    channels: Array[Grid]  # None, a number, a vector, or a colour times a weight and that weight.


class Voxels(Struct):
    attributes: Array[VoxelAttribute]  # In the order of the scene's attribute keys.
    velocity: Array[Grid]  # Empty without motion blur.
    velocity_scale: float
    still_time: float
    longest_move: float  # That the velocity makes at any time, in the mesh's space.
    is_cubic: bool
    is_density_in_object_space: bool


@inline
def _block_at(grid: Grid, x: int, y: int, z: int) -> int:
    return grid.blocks[(x >> 7) * grid.x_stride + (y >> 7) * grid.y_stride + (z >> 7)]


@inline
def _brick_at(grid: Grid, x: int, y: int, z: int) -> Brick:
    in_block = (x >> 3 & 15) << 8 | (y >> 3 & 15) << 4 | z >> 3 & 15
    return grid.bricks[_block_at(grid, x, y, z) + in_block]


@inline
def _voxel(grid: Grid, x: int, y: int, z: int) -> float:
    brick = _brick_at(grid, x, y, z)
    index = brick.number * BRICK_VOXELS + ((x & 7) << 6 | (y & 7) << 3 | z & 7)
    if len(grid.short_levels) > 0:
        return brick.low + brick.step * grid.short_levels[index]
    return brick.low + brick.step * grid.float_levels[index]


@inline
def _inside(grid: Grid, index: Vec3) -> Vec3:
    """The nearest place around which a cubic lookup stays in the grid."""
    return minimum(maximum(index, 1.0), grid.size - 4)


@inline
def _along_z(grid: Grid, x: int, y: int, z: int, t: float) -> float:
    return lerp(_voxel(grid, x, y, z), _voxel(grid, x, y, z + 1), t)


@kernel
def linear_value(grid: Grid, position: Vec3) -> float:
    index = _inside(grid, transform_point(grid.to_index, position))
    x, y, z = int(index.x), int(index.y), int(index.z)
    t = index - floor(index)
    near = lerp(_along_z(grid, x, y, z, t.z), _along_z(grid, x, y + 1, z, t.z), t.y)
    far = lerp(_along_z(grid, x + 1, y, z, t.z), _along_z(grid, x + 1, y + 1, z, t.z), t.y)
    return lerp(near, far, t.x)


@inline
def _b_spline_weights(t: float) -> Float4:
    s = 1 - t
    return Float4(s * s * s, 4 + t * t * (3 * t - 6), 4 + s * s * (3 * s - 6), t * t * t) * (1 / 6)


@kernel
def cubic_value(grid: Grid, position: Vec3) -> float:
    """A B-spline, as in Cycles. It smooths the voxels, and never overshoots them."""
    index = _inside(grid, transform_point(grid.to_index, position))
    x, y, z = int(index.x) - 1, int(index.y) - 1, int(index.z) - 1
    t = index - floor(index)
    x_weights, y_weights = _b_spline_weights(t.x), _b_spline_weights(t.y)
    z_weights, total = _b_spline_weights(t.z), 0.0
    for i in range(4):
        for j in range(4):
            for k in range(4):
                weight = x_weights[i] * y_weights[j] * z_weights[k]
                total += weight * _voxel(grid, x + i, y + j, z + k)
    return total


@kernel
def _greatest_in_octants(grid: Grid, lower: Vec3, upper: Vec3) -> float:
    """Of the octants that hold any voxel from `lower` to `upper`."""
    greatest = _voxel(grid, int(lower.x), int(lower.y), int(lower.z))
    for x in range(int(lower.x) & -OCTANT_SIDE, int(upper.x) + 1, OCTANT_SIDE):
        for y in range(int(lower.y) & -OCTANT_SIDE, int(upper.y) + 1, OCTANT_SIDE):
            for z in range(int(lower.z) & -OCTANT_SIDE, int(upper.z) + 1, OCTANT_SIDE):
                brick = _brick_at(grid, x, y, z)
                octant = (x & 4) | (y & 4) >> 1 | (z & 4) >> 2
                peak = grid.peaks[brick.number * 8 + octant]
                greatest = max(greatest, brick.low + brick.step * peak)
    return greatest


@kernel
def greatest_value(grid: Grid, position: Vec3, reach: Vec3, is_cubic: bool) -> float:
    """No lookup gives more that is within `reach` voxels of the position along each axis."""
    index, margin = transform_point(grid.to_index, position), float(is_cubic)
    lower = floor(_inside(grid, index - reach)) - margin
    upper = floor(_inside(grid, index + reach)) + (1 + margin)
    greatest = _voxel(grid, int(lower.x), int(lower.y), int(lower.z))
    for x in range(int(lower.x) & -BLOCK_SIDE, int(upper.x) + 1, BLOCK_SIDE):
        for y in range(int(lower.y) & -BLOCK_SIDE, int(upper.y) + 1, BLOCK_SIDE):
            for z in range(int(lower.z) & -BLOCK_SIDE, int(upper.z) + 1, BLOCK_SIDE):
                first = maximum(lower, Vec3(x, y, z))
                last = minimum(upper, Vec3(x, y, z) + (BLOCK_SIDE - 1))
                if _block_at(grid, x, y, z) == 0:
                    last = first  # One voxel of the background stands for all.
                greatest = max(greatest, _greatest_in_octants(grid, first, last))
    return greatest
