"""Feeds strands and spheres to the builder, and writes the leaves that it decides on.

A thin segment that lies diagonally fills little of its box, so each may be split into equal
*parts*. A leaf holds a capsule around each part, which rules out most rays that reach it.
"""

from ...compiler import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    Vec3,
    all_lanes,
    entry,
    inline,
    kernel,
    local_array,
    maximum,
    minimum,
    reinterpret,
    view,
    with_lane,
)
from ..geometry.curves import centre_line, control_point, controls_of, ends_of, slope_at, value_at
from ..geometry.tables import MAX_COORDINATE, Mesh
from ..kinds import PrimitiveKind
from ..vector_math import FAR, clamp, dot, length, max_component
from .build import Box, set_box
from .layout import IS_FIRST, IS_LAST, CapsuleLeaf

_CHORD_STEPS = 32000  # Within a 16-bit integer.
_SLACK = 1.01  # For rounding, which differs between a capsule's test and the exact one.


class Parts(Struct):
    """A part's number is its segment's, followed by `split_bits` that say which part it is."""

    mesh: Mesh
    strand_of: Array[Int32]  # For each point of a strand. Empty for spheres.
    split_bits: Int32


@kernel
def _write_hull(parts: Parts, number: int, time: float, hull: Array[Float4]) -> None:
    """A part's four Bézier points. It lies within their convex hull, and so does its radius."""
    mesh, segment = parts.mesh, number >> parts.split_bits
    if mesh.primitive == PrimitiveKind.SPHERE:
        hull[0] = hull[1] = hull[2] = hull[3] = control_point(mesh, number, time)
        return
    is_first, is_last = ends_of(mesh, parts.strand_of[segment], segment)
    cubic = centre_line(mesh, controls_of(mesh, segment, is_first, is_last, time))
    span = 1 / (1 << parts.split_bits)
    u = (number - (segment << parts.split_bits)) * span
    hull[0], hull[3] = value_at(cubic, u), value_at(cubic, u + span)
    hull[1] = hull[0] + slope_at(cubic, u) * (span / 3)
    hull[2] = hull[3] - slope_at(cubic, u + span) * (span / 3)


@inline
def _bound_part(parts: Parts, number: int, time: float, box: Box) -> bool:
    """False, and the box empty, if the part is not finite or has no thickness."""
    hull = local_array(Float4, 4)
    _write_hull(parts, number, time, hull)
    lower = minimum(minimum(hull[0], hull[1]), minimum(hull[2], hull[3]))
    upper = maximum(maximum(hull[0], hull[1]), maximum(hull[2], hull[3]))
    is_finite = all_lanes(abs(hull[1]) + abs(hull[2]) < MAX_COORDINATE)
    if not (is_finite and (upper.w > 0 or parts.mesh.pose_count > 0)):
        set_box(box, Float4(FAR), Float4(-FAR), number)
        return False
    set_box(box, lower - max(upper.w, 0.0), upper + max(upper.w, 0.0), number)
    return True


@entry
def bound_parts(parts: Parts, time: float, boxes: Array[Box], start: int, end: int) -> int:
    """Bounds what begins at a range of points. Returns how many of the boxes are empty."""
    mesh, bits, rejected = parts.mesh, parts.split_bits, 0
    for point in range(start, end):
        # The last point of each strand begins no segment.
        strand = 0 if mesh.primitive == PrimitiveKind.SPHERE else parts.strand_of[point]
        if mesh.primitive == PrimitiveKind.SPHERE or point + 1 < mesh.strand_starts[strand + 1]:
            for part in range(1 << bits):
                box = boxes[(point - strand << bits) + part]
                rejected += not _bound_part(parts, (point << bits) + part, time, box)
    return rejected


@inline
def _distance_to_chord(mesh: Mesh, hull: Array[Float4], index: int, chord: Vec3) -> float:
    """If it deforms, it is to a fixed place on the chord, so that blended capsules still hold."""
    reach = Vec3(hull[index] - hull[0])
    nearest = clamp(dot(reach, chord) / dot(chord, chord), 0.0, 1.0)
    return length(reach - chord * (index / 3 if mesh.pose_count > 0 else nearest))


@inline
def _enclosing_radius(mesh: Mesh, hull: Array[Float4], chord: Vec3) -> float:
    bow = max(_distance_to_chord(mesh, hull, 1, chord), _distance_to_chord(mesh, hull, 2, chord))
    # The two inner points never have more than three quarters of the weight.
    farthest = 0.75 * bow + _distance_to_chord(mesh, hull, 3, chord)
    return farthest + max(hull[0].w, hull[1].w, hull[2].w, hull[3].w)


@inline
def _write_lane(
    parts: Parts, number: int, hull: Array[Float4], leaf: CapsuleLeaf, lane: int
) -> None:
    mesh, steps = parts.mesh, Int4((hull[3] - hull[0]) * (1 / leaf.chord_unit))
    for axis in range(3):
        reinterpret(float, leaf.starts)[4 * axis + lane] = hull[0][axis]
        leaf.chords[4 * axis + lane] = steps[axis]
    radius = _enclosing_radius(mesh, hull, Vec3(Float4(steps)) * leaf.chord_unit)
    leaf.radii = with_lane(leaf.radii, lane, radius * _SLACK)

    strand = segment = number >> parts.split_bits
    if mesh.primitive != PrimitiveKind.SPHERE:
        strand = parts.strand_of[segment]
        is_first, is_last = ends_of(mesh, strand, segment)
        part = number - (segment << parts.split_bits)
        leaf.parts[lane] = part + IS_FIRST * is_first + IS_LAST * is_last
    leaf.strands = with_lane(leaf.strands, lane, strand)
    leaf.segments = with_lane(leaf.segments, lane, segment)


@entry
def write_capsules(
    parts: Parts, numbers: Array[Int4], leaves: Array[CapsuleLeaf], start: int, end: int
) -> None:
    """`leaves` has one for each pose of each of `numbers`, and must start as zeros."""
    hulls, poses = local_array(Float4, 16), max(parts.mesh.pose_count, 1)
    for index in range(start * poses, end * poses):
        members, time = numbers[index // poses], index % poses / max(poses - 1, 1)
        leaf, count, longest = leaves[index], 0, 1e-30
        while count < 4 and members[count] >= 0:
            hull = view(hulls, 4 * count, 4)
            _write_hull(parts, members[count], time, hull)
            size = max_component(abs(Vec3(hull[3] - hull[0])))
            longest = max(longest, size if size < MAX_COORDINATE else 0.0)
            count += 1
        leaf.chord_unit = longest / _CHORD_STEPS
        for lane in range(count):
            _write_lane(parts, members[lane], view(hulls, 4 * lane, 4), leaf, lane)
