"""One step of one ray: through a node, a leaf, or into or out of an instance."""

from ...compiler import (
    Array,
    Float4,
    Int4,
    any_lane,
    float_as_bits,
    fma,
    inline,
    load_lanes,
    local,
    mask_bits,
    maximum,
    minimum,
    pick_bytes,
    store_lanes,
    trailing_zeros,
    unfused_cross,
    where,
)
from ..geometry.tables import Geometry, Instance, place_moving
from ..vector_math import transform_direction, transform_point
from .layout import (
    DONE,
    INSTANCE,
    KIND_MASK,
    LEAVE_INSTANCE,
    CacheLine,
    Leaf,
    Node,
    entry_at,
)
from .sorting import descending_order
from .state import LANES, RaySpace, Traversal, enter_frame, enter_space

_GREATEST = 0x7FFFFFFF


@inline
def pop(state: Traversal) -> int:
    size = state.stack_size - 1
    state.stack_size = size
    return state.stack[size]


@inline
def intersect_children(node: Node, state: Traversal, stop_at_first: bool) -> None:
    """The slab test, on the four boxes of a node."""
    space = state.space
    # Floats that are not negative compare as their bits do, and integers are faster to compare.
    near, far = Int4(0), Int4(float_as_bits(state.hit.distance))
    for axis in range(3):
        entered, left = node.planes[space.near_planes[axis]], node.planes[space.far_planes[axis]]
        entered = fma(entered, space.near_scale[axis], space.near_offsets[axis])
        left = fma(left, space.far_scale[axis], space.far_offsets[axis])
        near, far = maximum(near, float_as_bits(entered)), minimum(far, float_as_bits(left))
    # Shadow rays visit the farthest box first, since the nearest mostly hold the surface they left.
    keys = _GREATEST - near if stop_at_first else near
    state.child_keys = where(near <= far, keys, -1)
    state.children = load_lanes(Int4, node.children, 0)


@inline
def stack_children(state: Traversal, stop_at_first: bool) -> None:
    """Pushes the children that were hit, so that the one to visit first ends on top."""
    order, count = descending_order(state.child_keys)
    size, children, keys = state.stack_size, state.children, state.child_keys
    store_lanes(state.stack, size, pick_bytes(children, order))
    if not stop_at_first:
        store_lanes(state.stack_distances, size, pick_bytes(keys, order))
    state.stack_size = size + count


@inline
def drop_what_lies_beyond(state: Traversal) -> None:
    """Removes from the stack the boxes that start beyond the nearest hit."""
    limit, kept = float_as_bits(state.hit.distance), 1
    for index in range(1, state.stack_size):
        distance = state.stack_distances[index]
        state.stack[kept], state.stack_distances[kept] = state.stack[index], distance
        kept += distance <= limit
    state.stack_size = kept


@inline
def _sheared(
    coordinates: Array[Float4], first: int, space: RaySpace
) -> tuple[Float4, Float4, Float4]:
    x, y, z = space.axes[0], space.axes[1], space.axes[2]
    origin = space.origin
    depth = coordinates[first + z] - origin.z
    return (
        fma(depth, space.shear.x, coordinates[first + x] - origin.x),
        fma(depth, space.shear.y, coordinates[first + y] - origin.y),
        depth,
    )


@inline
def visit_leaf(leaf: Leaf, state: Traversal, stop_at_first: bool, first_lane: int) -> int:
    """The watertight test (Woop et al. 2013), on four triangles. Returns what to visit next.

    Lanes below `first_lane` are skipped, for a ray that resumes after a hit in this leaf.
    """
    space = state.space
    ax, ay, az = _sheared(leaf.coordinates, 0, space)
    bx, by, bz = _sheared(leaf.coordinates, 3, space)
    cx, cy, cz = _sheared(leaf.coordinates, 6, space)
    u, v = unfused_cross(cx, by, cy, bx), unfused_cross(ax, cy, ay, cx)
    w = unfused_cross(bx, ay, by, ax)
    is_inside = (minimum(minimum(u, v), w) >= 0) | (maximum(maximum(u, v), w) <= 0)
    scale = 1 / (u + v + w)
    distance = (u * az + v * bz + w * cz) * space.shear.z * scale
    instances = leaf.instances + space.instance
    is_other = (leaf.triangles != state.ray.skipped_triangle) | (
        instances != state.ray.skipped_instance
    )
    is_seen = (leaf.visibility & state.ray.visibility != 0) & is_other & (first_lane <= LANES)
    is_hit = is_inside & is_seen & (distance > 0) & (distance < state.hit.distance)
    if any_lane(is_hit):
        # With its lane in each distance's low bits, the least key names the nearest hit.
        keys = where(is_hit, float_as_bits(distance) & ~3 | LANES, _GREATEST)
        nearest = min(keys.x, keys.y, keys.z, keys.w) & 3
        lane = trailing_zeros(mask_bits(is_hit)) if stop_at_first else nearest
        state.hit.distance, state.hit.leaf = distance[lane], state.reference & ~KIND_MASK | lane
        state.hit.instance, state.hit.triangle = instances[lane], leaf.triangles[lane]
        state.hit.weight1, state.hit.weight2 = (v * scale)[lane], (w * scale)[lane]
        if stop_at_first:
            return DONE
        drop_what_lies_beyond(state)
    return pop(state)


@inline
def visit_instance(geometry: Geometry, bvh: Array[CacheLine], state: Traversal) -> int:
    """Takes the ray into an instance or back out of one. Returns what to visit next."""
    reference = state.reference
    if reference == LEAVE_INSTANCE:
        reference = pop(state)
    while reference & KIND_MASK == INSTANCE:
        entry = entry_at(bvh, reference)
        if entry.visibility & state.ray.visibility:
            to_object, placed = entry.to_object, local(Instance)
            if entry.is_moving:
                place_moving(geometry, entry.instance, state.ray.time, placed)
                to_object = placed.to_object
            origin = transform_point(to_object, state.ray.origin)
            direction = transform_direction(to_object, state.ray.direction)
            enter_space(state.space, origin, direction, entry.instance)
            state.stack[state.stack_size] = LEAVE_INSTANCE
            state.stack_distances[state.stack_size] = 0
            state.stack_size += 1
            return entry.root if entry.is_plain else enter_frame(state, entry, origin, direction)
        reference = pop(state)
    if reference != DONE:
        enter_space(state.space, state.ray.origin, state.ray.direction, 0)
    return reference
