"""Assembles the two-level BVH, keeping the trees of meshes that have not changed.

Flattened meshes share the world's tree, and every other mesh has a tree of its own. A top tree
joins them. The result is one array of cache lines (see `kernels/bvh/layout.py`), which holds the
top tree, an entry for each instance, the world's tree, and then the meshes' trees.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ...device.thread_pool import ThreadPool
from ...errors import SeidelError
from ...kernels.bvh import layout
from ...kernels.bvh.build import Box
from ...kernels.bvh.triangles import Part, bound_instances, bound_triangles, write_leaves
from ...kernels.vector_math import FAR, Transform
from ..description import Mesh
from .tables import GeometryTables, set_transforms
from .trees import PARALLEL_BOXES, Tree, build_tree, numbered_boxes

# An instance is bounded by the boxes this far down its tree. Rotated, one box would fit loosely.
_BOUNDING_LEVELS = 2
# This many levels of the world's tree are rebuilt with the instances, so that the two do not
# overlap at the top. This is partial re-braiding (Benthin et al. 2017).
_BRAID_LEVELS = 4


@dataclass(frozen=True, eq=False)
class Bvh:
    cache_lines: np.ndarray
    lower: np.ndarray  # (3,) bounds of everything.
    upper: np.ndarray


@dataclass(eq=False)
class _Group:
    """The triangles of one tree: a shared mesh, or all the flattened instances."""

    key: Hashable  # Groups with equal keys have the same tree.
    parts: np.ndarray
    triangle_count: int
    tree: Tree = None  # type: ignore[assignment]
    first_line: int = 0

    def references(self) -> tuple[np.ndarray, np.ndarray]:
        """How the finished BVH refers to each of this tree's nodes, and to each of its leaves."""
        nodes = self.first_line + layout.NODE_LINES * np.arange(len(self.tree.nodes) + 1)
        leaves = nodes[-1] + layout.LEAF_LINES * np.arange(len(self.tree.leaves))
        return nodes[:-1] << layout.KIND_BITS, leaves << layout.KIND_BITS | layout.LEAF

    @property
    def line_count(self) -> int:
        return layout.NODE_LINES * len(self.tree.nodes) + layout.LEAF_LINES * len(self.tree.leaves)


def _records(bvh: np.ndarray, first_line: int, struct: type, count: int) -> np.ndarray:
    """A view of some cache lines as an array of a struct."""
    dtype = struct.layout().dtype  # type: ignore[attr-defined]
    return np.ndarray(count, dtype, bvh, first_line * bvh.itemsize)


def _flattened_group(tables: GeometryTables) -> _Group:
    flattened = np.flatnonzero(tables.instances["is_flattened"])
    meshes = tables.instance_meshes[flattened]
    counts = tables.triangle_counts[meshes]
    parts = Part.zeros(len(flattened))
    parts["to_tree"], parts["mesh"] = tables.instances["to_world"][flattened], meshes
    parts["instance"], parts["first_number"] = flattened, np.cumsum(counts) - counts
    parts["visibility"] = tables.instance_visibility[flattened]
    placements = b"".join(parts["to_tree"][name].tobytes() for name in Transform.layout().fields)
    key = placements, tuple(tables.meshes[mesh] for mesh in meshes)
    return _Group(key, parts, int(counts.sum()))


def _shared_group(number: int, mesh: Mesh) -> _Group:
    parts = Part.zeros(1)
    set_transforms(parts["to_tree"], np.eye(4)[None])
    parts["mesh"], parts["visibility"] = number, -1
    return _Group(mesh, parts, len(mesh.triangles))


class BvhBuilder:
    def __init__(self) -> None:
        self._trees: dict[Hashable, Tree] = {}
        self.trees_built = 0

    def build(self, tables: GeometryTables, pool: ThreadPool) -> Bvh:
        placed = np.flatnonzero(~tables.instances["is_flattened"]).astype(np.int32)
        placed = placed[np.argsort(tables.instance_meshes[placed], kind="stable")]
        meshes, starts = np.unique(tables.instance_meshes[placed], return_index=True)
        members = np.split(placed, starts[1:])
        world = _flattened_group(tables)
        shared = [_shared_group(number, tables.meshes[number]) for number in meshes]
        self._build_trees(tables, [world, *shared], pool)

        # The top tree's leaves are the instances and pieces of the world's tree.
        boxes = Box.zeros(len(tables.instances))
        for group, instances in zip(shared, members, strict=False):
            bound_instances(tables.geometry, group.tree.cut(_BOUNDING_LEVELS)[0], instances, boxes)
        pieces, piece_references = world.tree.cut(_BRAID_LEVELS if len(placed) else 1)
        boxes = np.concatenate([pieces, boxes[placed]])
        boxes = numbered_boxes(boxes["lower"][:, :3], boxes["upper"][:, :3])
        boxes = boxes[boxes["lower"][:, 0] <= boxes["upper"][:, 0]]
        lower = boxes["lower"][:, :3].min(axis=0, initial=FAR)
        upper = boxes["upper"][:, :3].max(axis=0, initial=-FAR)
        top = build_tree(boxes, 1, pool)

        first_entry = layout.NODE_LINES * len(top.nodes)
        line_count = first_entry + layout.INSTANCE_LINES * len(placed)
        for group in world, *shared:
            group.first_line = line_count + line_count % 2  # Nodes stay on pairs of lines.
            line_count = group.first_line + group.line_count
        if line_count > layout.MAX_LINES:
            raise SeidelError("The scene has over 400 million unique triangles. Instance some.")
        bvh = layout.CacheLine.zeros(line_count)
        for group in world, *shared:
            _write_group(tables, group, bvh, pool)
        _write_entries(tables, placed, shared, members, bvh, first_entry)

        in_world = np.concatenate(world.references())
        is_leaf = piece_references & layout.KIND_MASK == layout.LEAF
        piece_numbers = (piece_references >> layout.KIND_BITS) + is_leaf * len(world.tree.nodes)
        entries = first_entry + layout.INSTANCE_LINES * np.arange(len(placed))
        tables.instances["entry"] = layout.DONE
        tables.instances["entry"][placed] = entries << layout.KIND_BITS | layout.INSTANCE
        targets = np.append(in_world[piece_numbers], tables.instances["entry"][placed])
        top_nodes = layout.NODE_LINES * np.arange(len(top.nodes)) << layout.KIND_BITS
        nodes = _records(bvh, 0, layout.Node, len(top.nodes))
        nodes["planes"] = top.nodes["planes"]
        nodes["children"] = top.children(top_nodes, targets[top.leaves[:, 0]])
        return Bvh(bvh, np.minimum(lower, upper), np.maximum(lower, upper))

    def _build_trees(
        self, tables: GeometryTables, groups: Sequence[_Group], pool: ThreadPool
    ) -> None:
        known = {group.key: self._trees[group.key] for group in groups if group.key in self._trees}
        self._trees = known
        new = [group for group in groups if group.key not in known]
        small = [group for group in new if group.triangle_count < PARALLEL_BOXES]
        trees = pool.map(lambda group: _triangle_tree(tables, group, ThreadPool(1)), small)
        known.update(zip([group.key for group in small], trees, strict=True))
        for group in groups:
            if group.key not in known:
                known[group.key] = _triangle_tree(tables, group, pool)
            group.tree = known[group.key]
        self.trees_built += len(new)


def _triangle_tree(tables: GeometryTables, group: _Group, pool: ThreadPool) -> Tree:
    boxes = Box.zeros(group.triangle_count)
    rejected = pool.over_range(
        lambda start, end: bound_triangles(tables.geometry, group.parts, boxes, start, end),
        len(boxes),
    )
    if sum(rejected):
        boxes = boxes[boxes["lower"][:, 0] < FAR]
    return build_tree(boxes, 4, pool)


def _write_group(tables: GeometryTables, group: _Group, bvh: np.ndarray, pool: ThreadPool) -> None:
    tree = group.tree
    nodes = _records(bvh, group.first_line, layout.Node, len(tree.nodes))
    nodes["planes"], nodes["children"] = tree.nodes["planes"], tree.children(*group.references())
    first_leaf = group.first_line + layout.NODE_LINES * len(nodes)
    leaves = _records(bvh, first_leaf, layout.Leaf, len(tree.leaves))
    pool.over_range(
        lambda start, end: write_leaves(
            tables.geometry, group.parts, tree.leaves, leaves, start, end
        ),
        len(leaves),
    )


def _write_entries(
    tables: GeometryTables,
    placed: np.ndarray,
    shared: Sequence[_Group],
    members: Sequence[np.ndarray],
    bvh: np.ndarray,
    first_line: int,
) -> None:
    entries = _records(bvh, first_line, layout.InstanceEntry, len(placed))
    roots = [group.first_line << layout.KIND_BITS for group in shared]
    entries["root"] = np.repeat(roots, [len(instances) for instances in members][: len(shared)])
    entries["to_object"], entries["instance"] = tables.instances["to_object"][placed], placed
    entries["visibility"] = tables.instance_visibility[placed]
    entries["is_moving"] = tables.instances["first_motion_step"][placed] >= 0
