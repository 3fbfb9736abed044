"""The tracks that photons leave in fog, and a tree that finds those near a ray.

A node's bounds are thick beams themselves. Caustics run in bundles, which those fit far more
tightly than boxes do, and one test serves for both nodes and leaves.
"""

from typing import Annotated

from ....compiler import (
    Array,
    Float4,
    Int32,
    Struct,
    Vec3,
    inline,
    kernel,
    mask_bits,
    maximum,
    minimum,
    reinterpret,
    view,
)
from ...spectrum import Spectrum
from ...vector_math import FAR, ZERO, length, max_component

MAX_LEVELS = 16


class Beam(Struct):
    """A short piece of a photon's flight."""

    start: Vec3
    reach: Vec3  # From there to its end.
    power: Spectrum  # At its start.
    optical_depth: Spectrum  # From end to end.
    radius: float  # No ray gathers it from further away.
    etendue: float  # These four are as in `Photon`.
    depth: Int32
    patch: Int32
    time: float
    light_group: Int32


class BeamNode(Struct):
    """Four beams, or bundles of them, one in each lane."""

    starts: Annotated[Array[Float4], 3]
    reaches: Annotated[Array[Float4], 3]
    radius: Float4  # Negative in unused lanes.


class BeamTree(Struct):
    """A lane of level n holds 4 to the power n beams, which are neighbours in `beams`."""

    beams: Array[Beam]  # In chunks of equal capacity, until the tree is built.
    chunk_counts: Array[Int32]
    nodes: Array[BeamNode]
    level_starts: Annotated[Array[Int32], MAX_LEVELS]  # In `nodes`.
    level_count: Int32  # 0 if there is no beam.
    keys: Array[float]  # Scratch for sorting, as is `spare`.
    spare: Beam


@inline
def _set_keys(beams: Array[Beam], keys: Array[float]) -> None:
    """To the coordinate, of the beams' starts or of their ends, in which they differ the most."""
    low_start, high_start, low_end, high_end = Vec3(FAR), Vec3(-FAR), Vec3(FAR), Vec3(-FAR)
    for index in range(len(beams)):
        start, end = beams[index].start, beams[index].start + beams[index].reach
        low_start, high_start = minimum(low_start, start), maximum(high_start, start)
        low_end, high_end = minimum(low_end, end), maximum(high_end, end)
    by_end = max_component(high_end - low_end) > max_component(high_start - low_start)
    extent = high_end - low_end if by_end else high_start - low_start
    axis = 0 if extent.x >= max(extent.y, extent.z) else 1 if extent.y >= extent.z else 2
    for index in range(len(beams)):
        keys[index] = (beams[index].start + beams[index].reach * float(by_end))[axis]


@kernel
def _split(tree: BeamTree, beams: Array[Beam], count: int) -> None:
    """Brings the `count` beams with the least keys to the front, by quickselect."""
    keys, low, high = tree.keys, 0, len(beams) - 1
    _set_keys(beams, keys)
    while low < high:
        pivot, left, right = keys[count], low, high
        while left <= right:
            while keys[left] < pivot:
                left += 1
            while keys[right] > pivot:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                tree.spare = beams[left]
                beams[left] = beams[right]
                beams[right] = tree.spare
                left, right = left + 1, right - 1
        low, high = left if right < count else low, right if count < left else high


@kernel
def _bound(node: BeamNode, lane: int, beams: Array[Beam]) -> None:
    start, reach, radius = ZERO, ZERO, -1.0
    for index in range(len(beams)):
        start += beams[index].start * (1 / len(beams))
        reach += beams[index].reach * (1 / len(beams))
    for index in range(len(beams)):
        apart = beams[index].start - start
        farthest = max(length(apart), length(apart + beams[index].reach - reach))
        radius = max(radius, farthest + beams[index].radius)
    values = reinterpret(float, node)
    for axis in range(3):
        values[4 * axis + lane], values[4 * axis + 12 + lane] = start[axis], reach[axis]
    values[24 + lane] = radius


@kernel
def build_beam_tree(tree: BeamTree) -> None:
    count, capacity = 0, len(tree.beams) // max(len(tree.chunk_counts), 1)
    for chunk in range(len(tree.chunk_counts)):
        for index in range(tree.chunk_counts[chunk]):
            tree.beams[count] = tree.beams[chunk * capacity + index]
            count += 1
    size = 4
    while size < count:
        size *= 2
    while size > 4:
        for first in range(0, count - size // 2, size):
            _split(tree, view(tree.beams, first, min(size, count - first)), size // 2)
        size //= 2

    level, node_count, width = 0, 0, 1
    while width < count or (level == 0 and count > 0):
        tree.level_starts[level] = node_count
        for first in range(0, count, 4 * width):
            for lane in range(4):
                start = min(first + lane * width, count)
                members = view(tree.beams, start, min(width, count - start))
                _bound(tree.nodes[node_count], lane, members)
            node_count += 1
        level, width = level + 1, 4 * width
    tree.level_count = level


@inline
def _unit_interval(value: Float4) -> Float4:
    return minimum(maximum(value, 0.0), 1.0)


@inline
def lanes_near_ray(node: BeamNode, origin: Vec3, direction: Vec3, distance: float) -> int:
    """A bit for each lane whose beam comes within its radius of a ray."""
    x, y, z = node.starts[0] - origin.x, node.starts[1] - origin.y, node.starts[2] - origin.z
    dx, dy, dz = node.reaches[0], node.reaches[1], node.reaches[2]
    squared = dx * dx + dy * dy + dz * dz + 1e-30
    shared = dx * direction.x + dy * direction.y + dz * direction.z
    along_ray = x * direction.x + y * direction.y + z * direction.z
    along_beam = x * dx + y * dy + z * dz
    # The closest points of the two lines, moved in turn to lie on the two segments.
    across = maximum(squared - shared * shared, squared * 1e-6)
    on_beam = _unit_interval((shared * along_ray - along_beam) / across)
    on_ray = minimum(maximum(along_ray + on_beam * shared, 0.0), distance)
    on_beam = _unit_interval((on_ray * shared - along_beam) / squared)
    x += dx * on_beam - direction.x * on_ray
    y += dy * on_beam - direction.y * on_ray
    z += dz * on_beam - direction.z * on_ray
    return mask_bits(x * x + y * y + z * z < node.radius * abs(node.radius))
