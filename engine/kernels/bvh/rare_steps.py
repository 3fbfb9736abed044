"""The steps through trees of strands, spheres and deforming meshes.

All are referred to as leaves, even a deforming tree's nodes, and are kept out of line. So still
triangles pay only one test for them.
"""

from typing import NamedTuple

from ...compiler import (
    Array,
    Float4,
    Int4,
    UInt8,
    Vec3,
    fma,
    inline,
    load_lanes,
    local,
    local_array,
    mask_bits,
    maximum,
    minimum,
    noinline,
    prefetch,
    reinterpret,
    trailing_zeros,
    where,
    with_lane,
)
from ..geometry.curves import Controls, control_point, controls_of, spline_through
from ..geometry.intersections import (
    Crossing,
    cross_linear,
    cross_ribbon,
    cross_sphere,
    cross_tube,
)
from ..geometry.tables import Geometry, Mesh, vertices_at
from ..kinds import PrimitiveKind
from ..vector_math import FAR, Transform, transform_direction
from .layout import (
    CAPSULE_LEAF_LINES,
    DONE,
    IS_FIRST,
    IS_LAST,
    KIND_BITS,
    KIND_MASK,
    NODE_LINES,
    CacheLine,
    CapsuleLeaf,
    Leaf,
    Node,
    capsules_at,
    moving_leaf_at,
    node_at,
)
from .state import LANES, MAX_RAYS, Traversal
from .steps import drop_what_lies_beyond, intersect_children, pop, stack_children, visit_leaf

_POSITION_BYTES, _RADIUS_BYTES = 12, 4


class _Capsules(NamedTuple):
    x: Float4
    y: Float4
    z: Float4
    chord_x: Float4
    chord_y: Float4
    chord_z: Float4
    radii: Float4


@inline
def _blend(before: Float4, after: Float4, state: Traversal) -> Float4:
    return fma(after - before, state.frame.pose_share, before)


@inline
def _visit_moving_node(bvh: Array[CacheLine], state: Traversal, stop_at_first: bool) -> int:
    before, node = node_at(bvh, state.reference), local(Node)
    after = node_at(bvh, state.reference + (NODE_LINES << KIND_BITS))
    for index in range(6):
        node.planes[index] = _blend(before.planes[index], after.planes[index], state)
    for lane in range(4):
        node.children[lane] = before.children[lane]
    intersect_children(node, state, stop_at_first)
    stack_children(state, stop_at_first)
    return pop(state)


@inline
def _pose_triangles(mesh: Mesh, triangles: Int4, time: float, leaf: Leaf) -> None:
    coordinates = reinterpret(float, leaf.coordinates)
    for lane in range(4):
        a, b, c = vertices_at(mesh, max(triangles[lane], 0), time)
        for axis in range(3):
            coordinates[4 * axis + lane] = a[axis]
            coordinates[4 * axis + 12 + lane] = b[axis]
            coordinates[4 * axis + 24 + lane] = c[axis]
    leaf.triangles, leaf.instances = triangles, Int4(0)
    leaf.visibility = (triangles >> 31) - 1


@inline
def _along_axis(frame: Transform, axis: int, x: Float4, y: Float4, z: Float4) -> Float4:
    return x * frame.x_axis[axis] + y * frame.y_axis[axis] + z * frame.z_axis[axis]


@inline
def _unpacked(leaf: CapsuleLeaf) -> _Capsules:
    return _Capsules(
        leaf.starts[0],
        leaf.starts[1],
        leaf.starts[2],
        load_lanes(Float4, leaf.chords, 0) * leaf.chord_unit,
        load_lanes(Float4, leaf.chords, 4) * leaf.chord_unit,
        load_lanes(Float4, leaf.chords, 8) * leaf.chord_unit,
        leaf.radii,
    )


@inline
def _capsules_now(bvh: Array[CacheLine], state: Traversal) -> _Capsules:
    before = _unpacked(capsules_at(bvh, state.reference))
    if state.frame.contents.pose_count == 0:
        return before
    after = _unpacked(capsules_at(bvh, state.reference + (CAPSULE_LEAF_LINES << KIND_BITS)))
    return _Capsules(
        _blend(before.x, after.x, state),
        _blend(before.y, after.y, state),
        _blend(before.z, after.z, state),
        _blend(before.chord_x, after.chord_x, state),
        _blend(before.chord_y, after.chord_y, state),
        _blend(before.chord_z, after.chord_z, state),
        _blend(before.radii, after.radii, state),
    )


@inline
def _capsules_met(bvh: Array[CacheLine], state: Traversal, first_lane: int) -> int:
    """A bit for each lane of the present leaf whose capsule the ray may pass through."""
    frame, leaf = state.frame.from_object, capsules_at(bvh, state.reference)
    capsules = _capsules_now(bvh, state)
    x, y, z = capsules.x - frame.origin.x, capsules.y - frame.origin.y, capsules.z - frame.origin.z
    start_x, start_y = _along_axis(frame, 0, x, y, z), _along_axis(frame, 1, x, y, z)
    start_z = _along_axis(frame, 2, x, y, z)
    x, y, z = capsules.chord_x, capsules.chord_y, capsules.chord_z
    chord_x, chord_y = _along_axis(frame, 0, x, y, z), _along_axis(frame, 1, x, y, z)
    end_z = start_z + _along_axis(frame, 2, x, y, z)

    along = -(start_x * chord_x + start_y * chord_y) / (chord_x * chord_x + chord_y * chord_y)
    along = minimum(maximum(along, 0.0), 1.0)
    x, y, radii = start_x + chord_x * along, start_y + chord_y * along, capsules.radii
    is_ahead = maximum(start_z, end_z) + radii > 0
    is_in_reach = minimum(start_z, end_z) - radii < state.hit.distance * state.frame.depth_unit
    is_wanted = (leaf.strands != state.frame.skipped) & (first_lane <= LANES)
    return mask_bits((x * x + y * y < radii * radii) & is_ahead & is_in_reach & is_wanted)


@inline
def _in_frame(frame: Transform, point: Float4) -> Float4:
    return with_lane(Float4(transform_direction(frame, Vec3(point) - frame.origin)), 3, point.w)


@inline
def _cross_part(mesh: Mesh, state: Traversal, segment: int, part: int) -> Crossing:
    frame, time = state.frame.from_object, state.ray.time
    if mesh.primitive == PrimitiveKind.SPHERE:
        return Crossing(
            cross_sphere(_in_frame(frame, control_point(mesh, segment, time))), 0.0, 0.0
        )
    is_first, is_last = part & IS_FIRST != 0, part & IS_LAST != 0
    before, start, end, after = controls_of(mesh, segment, is_first, is_last, time)
    controls = Controls(
        _in_frame(frame, before),
        _in_frame(frame, start),
        _in_frame(frame, end),
        _in_frame(frame, after),
    )
    u = (part & IS_FIRST - 1) * state.frame.contents.part_span
    end_u, first = u + state.frame.contents.part_span, Crossing(FAR, 0.0, 0.0)
    if mesh.is_linear:
        crossing = cross_linear(controls, is_first, is_last)
        return crossing if u <= min(crossing.u, 0.999) < end_u else first
    cubic, step = spline_through(controls), 1 / mesh.pieces
    while u < end_u:
        if mesh.primitive == PrimitiveKind.RIBBON:
            crossing = cross_ribbon(cubic, u, step, end_u)
        else:
            crossing = cross_tube(cubic, u, step, end_u)
        if crossing.depth < first.depth:
            first = crossing
        u += 4 * step
    return first


@inline
def _cross_parts(mesh: Mesh, leaf: CapsuleLeaf, state: Traversal, stop_at_first: bool) -> int:
    """The exact tests. Returns what to visit next."""
    hit, lanes = state.hit, state.frame.lanes_met
    while lanes:
        lane = trailing_zeros(lanes)
        lanes &= lanes - 1
        crossing = _cross_part(mesh, state, leaf.segments[lane], leaf.parts[lane])
        distance = crossing.depth / state.frame.depth_unit
        if crossing.depth < FAR and distance < hit.distance:
            hit.distance, hit.leaf = distance, state.reference & ~KIND_MASK | lane
            hit.instance, hit.triangle = state.space.instance, leaf.strands[lane]
            hit.weight1, hit.weight2 = crossing.u, crossing.across
            if stop_at_first:
                return DONE
            drop_what_lies_beyond(state)
    return pop(state)


@noinline
def _visit_moving(
    mesh: Mesh, bvh: Array[CacheLine], state: Traversal, stop_at_first: bool, first_lane: int
) -> int:
    if state.reference < state.frame.contents.first_leaf:
        return _visit_moving_node(bvh, state, stop_at_first)
    leaf = local(Leaf)
    _pose_triangles(mesh, moving_leaf_at(bvh, state.reference).triangles, state.ray.time, leaf)
    return visit_leaf(leaf, state, stop_at_first, first_lane)


@noinline
def visit_rare(
    geometry: Geometry,
    bvh: Array[CacheLine],
    states: Array[Traversal],
    queue: Array[UInt8],
    stop_at_first: bool,
    first_lane: int,
) -> None:
    """Moves each queued ray's `reference` on. Lanes below `first_lane` are skipped.

    Whether a ray meets a capsule cannot be predicted, so that decides no branch, but only whether
    it is listed for the exact tests.
    """
    listed, count = local_array(UInt8, MAX_RAYS), 0
    for position in range(len(queue)):
        state = states[queue[position]]
        contents = state.frame.contents
        if state.reference < contents.first_leaf or contents.part_span == 0:
            mesh = geometry.meshes[contents.mesh]
            state.reference = _visit_moving(mesh, bvh, state, stop_at_first, first_lane)
        else:
            lanes = _capsules_met(bvh, state, first_lane)
            state.frame.lanes_met, listed[count] = lanes, queue[position]
            count += lanes != 0
            state.reference = where(lanes == 0, state.stack[state.stack_size - 1], state.reference)
            state.stack_size -= lanes == 0
    for position in range(count):
        state = states[listed[position]]
        mesh, leaf = geometry.meshes[state.frame.contents.mesh], capsules_at(bvh, state.reference)
        segment = leaf.segments[trailing_zeros(state.frame.lanes_met)]
        prefetch(mesh.positions, _POSITION_BYTES * (segment - 1))
        prefetch(mesh.positions, _POSITION_BYTES * (segment + 3) - 1)
        prefetch(mesh.radii, _RADIUS_BYTES * segment)
    for position in range(count):
        state = states[listed[position]]
        mesh, leaf = geometry.meshes[state.frame.contents.mesh], capsules_at(bvh, state.reference)
        state.reference = _cross_parts(mesh, leaf, state, stop_at_first)
