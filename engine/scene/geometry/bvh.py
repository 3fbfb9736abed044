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
from ...kernels.bvh.triangles import bound_instances
from ...kernels.vector_math import FAR
from .groups import Group, flattened_group, records, shared_group
from .tables import GeometryTables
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


class BvhBuilder:
    def __init__(self) -> None:
        self._trees: dict[Hashable, Tree] = {}
        self.trees_built = 0

    def build(self, tables: GeometryTables, pool: ThreadPool) -> Bvh:
        placed = np.flatnonzero(~tables.instances["is_flattened"]).astype(np.int32)
        placed = placed[np.argsort(tables.instance_meshes[placed], kind="stable")]
        meshes, starts = np.unique(tables.instance_meshes[placed], return_index=True)
        members = np.split(placed, starts[1:])
        world = flattened_group(tables)
        shared = [shared_group(tables, number) for number in meshes]
        self._build_trees([world, *shared], pool)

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
            line_count = group.end_line
        if line_count > layout.MAX_LINES:
            raise SeidelError("The scene has over 400 million unique triangles. Instance some.")
        bvh = layout.CacheLine.zeros(line_count)
        for group in world, *shared:
            group.write(bvh, pool)
        _write_entries(tables, placed, shared, members, bvh, first_entry)

        in_world = np.concatenate(world.references())
        is_leaf = piece_references & layout.KIND_MASK == layout.LEAF
        piece_numbers = (piece_references >> layout.KIND_BITS) + is_leaf * len(world.tree.nodes)
        entries = first_entry + layout.INSTANCE_LINES * np.arange(len(placed))
        tables.instances["entry"] = layout.DONE
        tables.instances["entry"][placed] = entries << layout.KIND_BITS | layout.INSTANCE
        targets = np.append(in_world[piece_numbers], tables.instances["entry"][placed])
        top_nodes = layout.NODE_LINES * np.arange(len(top.nodes)) << layout.KIND_BITS
        nodes = records(bvh, 0, layout.Node, len(top.nodes))
        nodes["planes"] = top.nodes["planes"]
        nodes["children"] = top.children(top_nodes, targets[top.leaves[:, 0]])
        return Bvh(bvh, np.minimum(lower, upper), np.maximum(lower, upper))

    def _build_trees(self, groups: Sequence[Group], pool: ThreadPool) -> None:
        known = {group.key: self._trees[group.key] for group in groups if group.key in self._trees}
        self._trees = known
        new = [group for group in groups if group.key not in known]
        small = [group for group in new if group.count < PARALLEL_BOXES]
        trees = pool.map(lambda group: group.make_tree(ThreadPool(1)), small)
        known.update(zip([group.key for group in small], trees, strict=True))
        for group in groups:
            if group.key not in known:
                known[group.key] = group.make_tree(pool)
            group.tree = known[group.key]
        self.trees_built += len(new)


def _write_entries(
    tables: GeometryTables,
    placed: np.ndarray,
    shared: Sequence[Group],
    members: Sequence[np.ndarray],
    bvh: np.ndarray,
    first_line: int,
) -> None:
    entries = records(bvh, first_line, layout.InstanceEntry, len(placed))
    sizes, contents = [len(instances) for instances in members][: len(shared)], entries["contents"]
    entries["root"] = np.repeat([group.root for group in shared], sizes)
    first_leaves = [group.first_leaf_line << layout.KIND_BITS for group in shared]
    contents["first_leaf"] = np.repeat(first_leaves, sizes)
    contents["part_span"] = np.repeat([group.part_span for group in shared], sizes)
    contents["pose_count"] = np.repeat([group.pose_count for group in shared], sizes)
    contents["mesh"] = tables.instance_meshes[placed]
    entries["is_plain"] = np.array([mesh.is_plain for mesh in tables.meshes])[contents["mesh"]]
    entries["to_object"], entries["instance"] = tables.instances["to_object"][placed], placed
    entries["visibility"] = tables.instance_visibility[placed]
    entries["is_moving"] = tables.instances["first_motion_step"][placed] >= 0
