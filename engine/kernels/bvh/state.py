"""A ray on its way through the hierarchy, in the form that box and triangle tests read."""

from typing import Annotated

import numpy as np

from ...compiler import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    Vec3,
    bits_as_float,
    copysign,
    float_as_bits,
    inline,
    load_lanes,
    maximum,
    pick_bytes,
    store_lanes,
    where,
    with_lane,
)
from ..geometry.ray import Hit, Ray
from .build import MAX_TREE_DEPTH

_STACK_SIZE = 240
assert _STACK_SIZE >= 2 * 3 * MAX_TREE_DEPTH + 6
LANES = Int4(0, 1, 2, 3)
_AXES = np.arange(7, dtype=np.int32) % 3
_ROUNDING = 2.0**-22  # Widens a box by the error of the slab test (Ize 2013).


class RaySpace(Struct):
    """A ray in the space of the tree that it is in, made ready for boxes and triangles."""

    # A plane is met at its coordinate times a scale, plus an offset.
    near_scale: Vec3
    far_scale: Vec3
    near_offsets: Annotated[Array[Float4], 3]
    far_offsets: Annotated[Array[Float4], 3]
    near_planes: Annotated[Array[Int32], 4]
    far_planes: Annotated[Array[Int32], 4]
    origin: Vec3  # These two have their coordinates in `axes` order.
    shear: Vec3  # Takes the ray onto the z axis.
    axes: Annotated[Array[Int32], 4]
    instance: Int32  # 0 in the world's tree, whose leaves name their own.


class Traversal(Struct):
    """The caller sets `ray`, and reads `hit`."""

    ray: Ray
    space: RaySpace
    children: Int4  # Of the node being visited.
    child_keys: Int4  # The least is visited first; -1 for a miss.
    hit: Hit  # The nearest so far.
    wants_next: bool  # See `find_next`.
    reference: Int32
    stack_size: Int32
    stack: Annotated[Array[Int32], _STACK_SIZE]
    stack_distances: Annotated[Array[Int32], _STACK_SIZE]  # The bits of floats.
    world_space: RaySpace
    padding: Annotated[Array[Int4], 7]


# An odd number of cache lines spreads an array of them over the whole cache.
assert Traversal.layout().size % 128 == 64


@inline
def _reordered(vector: Vec3, order: Int4) -> Vec3:
    return Vec3(bits_as_float(pick_bytes(float_as_bits(vector), order)))


@inline
def enter_space(space: RaySpace, origin: Vec3, direction: Vec3, instance: int) -> None:
    size = abs(direction)
    reciprocal = 1 / copysign(maximum(size, 1e-20), direction)
    z = where(size.x > size.y, where(size.x > size.z, 0, 2), where(size.y > size.z, 1, 2))
    axes = load_lanes(Int4, _AXES, z + 1)
    store_lanes(space.axes, 0, axes)
    order = axes * 0x04040404 + 0x03020100
    across = with_lane(-_reordered(direction, order), 2, 1.0)
    space.origin, space.shear = _reordered(origin, order), across * _reordered(reciprocal, order).z
    space.instance = instance

    space.near_scale, space.far_scale = reciprocal, reciprocal * (1 + 2 * _ROUNDING)
    near, far = -origin * space.near_scale, -origin * space.far_scale
    near, far = near - abs(near) * _ROUNDING, far + abs(far) * _ROUNDING
    for axis in range(3):
        space.near_offsets[axis], space.far_offsets[axis] = Float4(near[axis]), Float4(far[axis])
    near_planes = (float_as_bits(reciprocal) >> 31) + LANES * 2
    store_lanes(space.near_planes, 0, near_planes)
    store_lanes(space.far_planes, 0, near_planes ^ 1)
