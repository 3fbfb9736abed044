"""What goes into one tree, and how each kind of geometry is bounded and written to its leaves."""

import abc
import math
from collections.abc import Hashable

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.bvh import layout
from ...kernels.bvh.build import Box
from ...kernels.bvh.capsules import Parts, bound_parts, write_capsules
from ...kernels.bvh.triangles import Part, bound_triangles, write_leaves
from ...kernels.kinds import PrimitiveKind
from ...kernels.vector_math import FAR, Transform
from ..description import Mesh
from .tables import GeometryTables, set_transforms
from .trees import Tree, build_tree, follow_poses

# Strands are split until their parts are this many radii long, unless that makes too many.
_PART_RADII = 24
_MAX_SPLIT_PARTS = 1 << 21
_MAX_SPLIT_BITS = 4


def records(bvh: np.ndarray, first_line: int, struct: type, count: int) -> np.ndarray:
    """A view of some cache lines as an array of a struct."""
    dtype = struct.layout().dtype  # type: ignore[attr-defined]
    return np.ndarray(count, dtype, bvh, first_line * bvh.itemsize)


class Group(abc.ABC):
    """The primitives of one tree: a shared mesh's, or those of all the flattened instances."""

    leaf_lines: int  # With its copies.
    leaf_copy_lines = 0  # From one pose's copy of a leaf to the next; 0 if all share one.
    part_span = 0.0  # The share of a segment that each lane of a leaf holds; 0 for triangles.

    def __init__(self, key: Hashable, count: int, pose_count: int) -> None:
        self.key = key  # Groups with equal keys have the same tree.
        self.count, self.pose_count = count, pose_count
        self.node_lines = layout.NODE_LINES * max(pose_count, 1)
        self.first_line = 0
        self.tree: Tree

    @abc.abstractmethod
    def _bound(self, boxes: np.ndarray, time: float, pool: ThreadPool) -> int:
        """Returns how many of the boxes it left empty."""

    @abc.abstractmethod
    def _write_leaves(self, bvh: np.ndarray, pool: ThreadPool) -> None: ...

    @property
    def first_leaf_line(self) -> int:
        return self.first_line + self.node_lines * len(self.tree.nodes)

    @property
    def end_line(self) -> int:
        return self.first_leaf_line + self.leaf_lines * len(self.tree.leaves)

    @property
    def root(self) -> int:
        return self.first_line << layout.KIND_BITS | (layout.LEAF if self.pose_count else 0)

    def references(self, pose: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """How the finished BVH refers to each of this tree's nodes, and to each of its leaves."""
        nodes = self.node_lines * np.arange(len(self.tree.nodes), dtype=np.int32)
        leaves = self.leaf_lines * np.arange(len(self.tree.leaves), dtype=np.int32)
        nodes += layout.NODE_LINES * pose
        leaves += self.first_leaf_line + self.leaf_copy_lines * pose
        return self.root + (nodes << layout.KIND_BITS), leaves << layout.KIND_BITS | layout.LEAF

    def make_tree(self, pool: ThreadPool) -> Tree:
        def boxes_at(time: float) -> tuple[np.ndarray, int]:
            boxes = Box.zeros(self.count)
            return boxes, self._bound(boxes, time, pool)

        boxes, rejected = boxes_at(0.5)
        tree = build_tree(boxes[boxes["lower"][:, 0] < FAR] if rejected else boxes, 4, pool)
        if not self.pose_count:
            return tree
        return follow_poses(tree, (boxes_at(t)[0] for t in np.linspace(0, 1, self.pose_count)))

    def write(self, bvh: np.ndarray, pool: ThreadPool) -> None:
        tree, poses = self.tree, self.tree.pose_planes or [self.tree.nodes["planes"]]
        nodes = records(bvh, self.first_line, layout.Node, len(tree.nodes) * len(poses))
        for pose, planes in enumerate(poses):
            copies = nodes[pose :: len(poses)]
            copies["planes"], copies["children"] = planes, tree.children(*self.references(pose))
        self._write_leaves(bvh, pool)


class _Triangles(Group):
    def __init__(
        self, tables: GeometryTables, key: Hashable, parts: np.ndarray, pose_count: int = 0
    ) -> None:
        super().__init__(key, int(tables.triangle_counts[parts["mesh"]].sum()), pose_count)
        self.leaf_lines = layout.MOVING_LEAF_LINES if pose_count else layout.LEAF_LINES
        self._geometry, self._parts = tables.geometry, parts

    def _bound(self, boxes: np.ndarray, time: float, pool: ThreadPool) -> int:
        def bound(start: int, end: int) -> int:
            return bound_triangles(self._geometry, self._parts, time, boxes, start, end)

        return sum(pool.over_range(bound, len(boxes)))

    def _write_leaves(self, bvh: np.ndarray, pool: ThreadPool) -> None:
        numbers = self.tree.leaves
        if self.pose_count:
            leaves = records(bvh, self.first_leaf_line, layout.MovingLeaf, len(numbers))
            leaves["triangles"] = numbers
            return
        leaves = records(bvh, self.first_leaf_line, layout.Leaf, len(numbers))
        pool.over_range(
            lambda start, end: write_leaves(
                self._geometry, self._parts, numbers, leaves, start, end
            ),
            len(leaves),
        )


class _Capsules(Group):
    leaf_copy_lines = layout.CAPSULE_LEAF_LINES

    def __init__(self, tables: GeometryTables, number: int) -> None:
        mesh, packed = tables.meshes[number], tables.geometry.meshes[number]
        self._parts, bits = Parts(mesh=packed), 0
        if mesh.strand_starts is not None:
            sizes = np.diff(mesh.strand_starts)
            self._parts.strand_of = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
            most_bits = _MAX_SPLIT_BITS if mesh.is_linear else packed.pieces.bit_length() - 1
            self._parts.split_bits = bits = min(_split_bits(mesh, self._parts), most_bits)
        super().__init__(mesh, mesh.primitive_count << bits, packed.pose_count)
        self.leaf_lines = self.leaf_copy_lines * max(self.pose_count, 1)
        self.part_span, self._point_count = 2.0**-bits, len(mesh.positions)

    def _bound(self, boxes: np.ndarray, time: float, pool: ThreadPool) -> int:
        def bound(start: int, end: int) -> int:
            return bound_parts(self._parts, time, boxes, start, end)

        return sum(pool.over_range(bound, self._point_count))

    def _write_leaves(self, bvh: np.ndarray, pool: ThreadPool) -> None:
        numbers = self.tree.leaves
        count = len(numbers) * max(self.pose_count, 1)
        leaves = records(bvh, self.first_leaf_line, layout.CapsuleLeaf, count)
        pool.over_range(
            lambda start, end: write_capsules(self._parts, numbers, leaves, start, end),
            len(numbers),
        )


def _split_bits(mesh: Mesh, parts: Parts) -> int:
    """How often it is worth halving the segments, judged by some of them."""
    assert mesh.radii is not None
    strand_of, count = np.asarray(parts.strand_of), len(mesh.positions) - 1
    some = np.linspace(0, count, min(count, 997), endpoint=False).astype(int)
    some = some[strand_of[some] == strand_of[some + 1]]
    with np.errstate(all="ignore"):  # Points may be NaN, and radii 0.
        lengths = np.linalg.norm(mesh.positions[some + 1] - mesh.positions[some], axis=1)
        wanted = lengths / np.maximum(mesh.radii[some], mesh.radii[some + 1]) / _PART_RADII
    wanted = wanted[np.isfinite(wanted)]
    affordable = _MAX_SPLIT_PARTS // max(mesh.primitive_count * max(mesh.pose_count, 1), 1)
    pieces = min(2 * np.median(wanted), affordable) if len(wanted) else 1
    return int(math.log2(max(pieces, 1)))


def flattened_group(tables: GeometryTables) -> Group:
    flattened = np.flatnonzero(tables.instances["is_flattened"])
    meshes = tables.instance_meshes[flattened]
    counts = tables.triangle_counts[meshes]
    parts = Part.zeros(len(flattened))
    parts["to_tree"], parts["mesh"] = tables.instances["to_world"][flattened], meshes
    parts["instance"], parts["first_number"] = flattened, np.cumsum(counts) - counts
    parts["visibility"] = tables.instance_visibility[flattened]
    placements = b"".join(parts["to_tree"][name].tobytes() for name in Transform.layout().fields)
    return _Triangles(tables, (placements, tuple(tables.meshes[mesh] for mesh in meshes)), parts)


def shared_group(tables: GeometryTables, number: int) -> Group:
    mesh = tables.meshes[number]
    if mesh.primitive != PrimitiveKind.TRIANGLE:
        return _Capsules(tables, number)
    parts = Part.zeros(1)
    set_transforms(parts["to_tree"], np.eye(4)[None])
    parts["mesh"], parts["visibility"] = number, -1
    return _Triangles(tables, mesh, parts, mesh.pose_count)
