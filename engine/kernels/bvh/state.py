"""The state of one ray's traversal, with the terms that its box and triangle tests share."""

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
    noinline,
    pick_bytes,
    store_lanes,
    where,
    with_lane,
)
from ..geometry.ray import Hit, Ray
from ..vector_math import Transform, length, locate, orthonormal_basis
from .build import MAX_TREE_DEPTH
from .layout import KIND_BITS, NODE_LINES, InstanceEntry, TreeContents

MAX_RAYS = 256  # Traced together. A ray's index then fits a byte.
_STACK_SIZE = 240  # Each level of two trees may leave three children waiting.
assert _STACK_SIZE >= 2 * 3 * MAX_TREE_DEPTH + 6
LANES = Int4(0, 1, 2, 3)
_AXES = np.arange(7, dtype=np.int32) % 3  # Four items from z + 1 on are the axes with z third.
_ROUNDING = 2.0**-22  # Widens a box by the error of the slab test (Ize 2013).


class RaySpace(Struct):
    """A ray in the space of the tree that it is in, made ready for boxes and triangles."""

    # A plane is met at its coordinate times a scale, plus an offset.
    near_scale: Vec3
    far_scale: Vec3
    near_offsets: Annotated[Array[Float4], 3]
    far_offsets: Annotated[Array[Float4], 3]
    near_planes: Annotated[Array[Int32], 4]  # For each axis, an index into `Node.planes`.
    far_planes: Annotated[Array[Int32], 4]
    origin: Vec3  # These two have their coordinates in `axes` order.
    shear: Vec3  # Takes the ray onto the z axis.
    axes: Annotated[Array[Int32], 4]  # The ray's longest axis comes third.
    instance: Int32  # 0 in the world's tree, whose leaves name their own.
    is_plain: bool  # The tree holds still triangles. If not, `Traversal.frame` is set too.


class RayFrame(Struct):
    """A ray in a tree that `rare_steps` visits."""

    # Subtract its origin from a point and apply its axes: the ray then runs from 0 along z.
    from_object: Transform
    depth_unit: float  # The depth along z for each unit of distance in the world.
    skipped: Int32  # The strand or sphere that the ray leaves, if it is of this instance.
    contents: TreeContents
    pose_share: float  # How far the ray's time is from one pose to the next.
    lanes_met: Int32  # A bit for each capsule of the present leaf that it passes through.


class Traversal(Struct):
    """The caller sets `ray` and reads `hit`. Most other fields are working space."""

    ray: Ray
    space: RaySpace
    children: Int4  # Of the node being visited.
    child_keys: Int4  # The child with the least is visited first. -1 marks a miss.
    hit: Hit  # The nearest so far.
    wants_next: bool  # See `find_next`.
    reference: Int32  # What the ray visits next.
    stack_size: Int32
    stack: Annotated[Array[Int32], _STACK_SIZE]
    stack_distances: Annotated[Array[Int32], _STACK_SIZE]  # To each stacked box, as bits.
    frame: RayFrame
    padding: Annotated[Array[Int4], 7]


# With an odd number of cache lines each, the states of an array fall into different cache sets.
assert Traversal.layout().size % 128 == 64


@inline
def _reordered(vector: Vec3, order: Int4) -> Vec3:
    return Vec3(bits_as_float(pick_bytes(float_as_bits(vector), order)))


@inline
def enter_space(space: RaySpace, origin: Vec3, direction: Vec3, instance: int) -> None:
    """Prepares a ray that is given in the space of the world or of an instance."""
    size = abs(direction)
    reciprocal = 1 / copysign(maximum(size, 1e-20), direction)
    z = where(size.x > size.y, where(size.x > size.z, 0, 2), where(size.y > size.z, 1, 2))
    axes = load_lanes(Int4, _AXES, z + 1)
    store_lanes(space.axes, 0, axes)
    order = axes * 0x04040404 + 0x03020100
    across = with_lane(-_reordered(direction, order), 2, 1.0)
    space.origin, space.shear = _reordered(origin, order), across * _reordered(reciprocal, order).z
    space.instance, space.is_plain = instance, True

    space.near_scale, space.far_scale = reciprocal, reciprocal * (1 + 2 * _ROUNDING)
    near, far = -origin * space.near_scale, -origin * space.far_scale
    near, far = near - abs(near) * _ROUNDING, far + abs(far) * _ROUNDING
    for axis in range(3):
        space.near_offsets[axis], space.far_offsets[axis] = Float4(near[axis]), Float4(far[axis])
    near_planes = (float_as_bits(reciprocal) >> 31) + LANES * 2
    store_lanes(space.near_planes, 0, near_planes)
    store_lanes(space.far_planes, 0, near_planes ^ 1)


@noinline
def enter_frame(state: Traversal, entry: InstanceEntry, origin: Vec3, direction: Vec3) -> int:
    """After `enter_space`, for a tree that is not plain. Returns its root for the ray's time."""
    frame, ray = state.frame, state.ray
    state.space.is_plain = False
    frame.contents, frame.depth_unit = entry.contents, length(direction)
    frame.skipped = ray.skipped_triangle if ray.skipped_instance == entry.instance else -1
    ahead = direction * (1 / frame.depth_unit)
    right, up = orthonormal_basis(ahead)
    axes = frame.from_object
    axes.x_axis, axes.y_axis = Vec3(right.x, up.x, ahead.x), Vec3(right.y, up.y, ahead.y)
    axes.z_axis, axes.origin = Vec3(right.z, up.z, ahead.z), origin
    pose, frame.pose_share = locate(ray.time, max(entry.contents.pose_count - 1, 1))
    return entry.root + (pose * NODE_LINES << KIND_BITS)
