"""How the trees lie in memory.

Nodes, leaves and instance entries all share one array of cache lines. So traversal can prefetch
what a reference points to before it knows which of the three that is.

In the tree of something that deforms, each node and each `CapsuleLeaf` is repeated for every pose.
A copy refers to its children's copies for the same pose, and a ray blends it with the next.
"""

from typing import Annotated

from ...compiler import Array, Float4, Int4, Int16, Int32, Struct, UInt8, inline, reinterpret, view
from ..kinds import RayKind
from ..vector_math import Transform

# A reference is the number of a cache line, shifted left by KIND_BITS, plus one of these kinds.
NODE, LEAF, INSTANCE, DONE = range(4)
KIND_BITS = 2
KIND_MASK = 3
# On a stack, this marks the way back to the world's tree. Line 0 holds the root, never an entry.
LEAVE_INSTANCE = INSTANCE
NODE_LINES, LEAF_LINES, INSTANCE_LINES = 2, 3, 2
CAPSULE_LEAF_LINES, MOVING_LEAF_LINES = 2, 1
IS_FIRST, IS_LAST = 64, 128  # Whether a segment begins its strand, and whether it ends it.
MAX_LINES = 1 << 29

# A shadow catcher's visibility bits are repeated this far left, for rays that see only catchers.
CATCHER_SHIFT = RayKind.ALL.bit_length()


class CacheLine(Struct):
    contents: Annotated[Array[UInt8], 64]


class Node(Struct):
    """Four children, one in each lane."""

    planes: Annotated[Array[Float4], 6]  # Low x, high x, low y, and so on.
    children: Annotated[Array[Int32], 4]
    padding: Int4  # Fills whole cache lines.


class Leaf(Struct):
    """Up to four triangles, one in each lane."""

    coordinates: Annotated[Array[Float4], 9]  # x, y and z of each vertex in turn.
    visibility: Int4  # 0 in unused lanes.
    triangles: Int4
    instances: Int4  # 0 in a tree that instances share.


class CapsuleLeaf(Struct):
    """Up to four spheres or parts of strands. Each lies within a radius of a chord."""

    starts: Annotated[Array[Float4], 3]  # x, y and z.
    radii: Float4  # 0 in unused lanes.
    strands: Int4  # For spheres, this and the next are their numbers.
    segments: Int4
    chords: Annotated[Array[Int16], 12]  # Four x, four y and four z, in `chord_unit`s.
    chord_unit: float
    parts: Annotated[Array[UInt8], 4]  # Which part of its segment, plus IS_FIRST and IS_LAST.


class MovingLeaf(Struct):
    """Up to four triangles of a deforming mesh, whose vertices each ray works out for its time."""

    triangles: Int4  # -1 in unused lanes.
    padding: Annotated[Array[Int4], 3]


class TreeContents(Struct):
    """What a ray must know of a tree that holds something other than still triangles."""

    mesh: Int32
    pose_count: Int32
    first_leaf: Int32  # A reference. Those before it are nodes, though they are of the kind LEAF.
    part_span: float  # The share of its segment that each capsule holds. 0 for triangles.


class InstanceEntry(Struct):
    """A child in the world's tree that leads into the tree of an instanced mesh."""

    to_object: Transform
    instance: Int32
    root: Int32
    visibility: Int32
    is_moving: bool
    is_plain: bool  # As its mesh is.
    contents: TreeContents
    padding: Annotated[Array[Int4], 2]  # Fills whole cache lines.


@inline
def node_at(bvh: Array[CacheLine], reference: int) -> Node:
    return reinterpret(Node, view(bvh, reference >> KIND_BITS, NODE_LINES))[0]


@inline
def leaf_at(bvh: Array[CacheLine], reference: int) -> Leaf:
    return reinterpret(Leaf, view(bvh, reference >> KIND_BITS, LEAF_LINES))[0]


@inline
def capsules_at(bvh: Array[CacheLine], reference: int) -> CapsuleLeaf:
    return reinterpret(CapsuleLeaf, view(bvh, reference >> KIND_BITS, CAPSULE_LEAF_LINES))[0]


@inline
def moving_leaf_at(bvh: Array[CacheLine], reference: int) -> MovingLeaf:
    return reinterpret(MovingLeaf, view(bvh, reference >> KIND_BITS, MOVING_LEAF_LINES))[0]


@inline
def entry_at(bvh: Array[CacheLine], reference: int) -> InstanceEntry:
    return reinterpret(InstanceEntry, view(bvh, reference >> KIND_BITS, INSTANCE_LINES))[0]
