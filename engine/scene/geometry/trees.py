"""Runs the tree builder over an array of boxes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.bvh.build import NUMBER_BIAS, Box, Builder, Range, build_range
from ...kernels.bvh.layout import DONE, KIND_BITS, KIND_MASK, LEAF, NODE, Node
from ...kernels.vector_math import FAR

PARALLEL_BOXES = 32768  # A range smaller than this is one thread's job.


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: np.ndarray  # Of `Node`, with references that count nodes and leaves.
    leaves: np.ndarray  # (leaves, 4) box numbers, padded with -1.
    pose_planes: Sequence[np.ndarray] = ()  # If it deforms. The planes of `nodes` hold them all.

    def children(self, node_references: np.ndarray, leaf_references: np.ndarray) -> np.ndarray:
        """Every node's children, translated into the given references. Unused lanes are DONE."""
        references = node_references, leaf_references, [DONE]
        table = np.concatenate(references, dtype=np.int32, casting="same_kind")
        kinds, rows = self.nodes["children"] & KIND_MASK, self.nodes["children"] >> KIND_BITS
        rows[kinds == LEAF] += len(self.nodes)
        rows[kinds == DONE] = -1
        return table[rows]

    def cut(self, levels: int) -> tuple[np.ndarray, np.ndarray]:
        """The boxes some levels down, which between them cover the tree, and their references."""
        boxes, references, nodes = [], [], self.nodes[:1]
        for level in range(levels, 0, -1):
            planes = nodes["planes"].transpose(0, 2, 1).reshape(-1, 3, 2)
            children = nodes["children"].ravel()
            is_opened = (children & KIND_MASK == NODE) & (level > 1)
            is_kept = ~is_opened & (children != DONE)
            boxes.append(planes[is_kept])
            references.append(children[is_kept])
            nodes = self.nodes[children[is_opened] >> KIND_BITS]
        bounds = np.concatenate(boxes)
        return numbered_boxes(bounds[..., 0], bounds[..., 1]), np.concatenate(references)


def numbered_boxes(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """An array of `Box`. Each holds its number in a spare lane, as the builder reorders them."""
    boxes = Box.zeros(len(lower))
    boxes["lower"][:, :3], boxes["upper"][:, :3] = lower, upper
    boxes["lower"][:, 3] = (np.arange(len(lower), dtype=np.int32) + NUMBER_BIAS).view(np.float32)
    return boxes


def build_tree(boxes: np.ndarray, leaf_size: int, pool: ThreadPool | None = None) -> Tree:
    """Reorders `boxes`. A leaf holds 1 or 4 of them."""
    most = len(boxes) + 1
    counts = np.array([1, 0, 0], np.int64)  # Of nodes, leaves and postponed ranges.
    # Most of this room is never touched, and so takes no memory. Zeroing it would touch it all.
    nodes, leaves = np.empty(most, Node.layout().dtype), np.empty((most, 4), np.int32)
    postponed = Range.zeros(64 * most // PARALLEL_BOXES + 8)
    builder = Builder(
        boxes=boxes,
        leaf_size=leaf_size,
        nodes=nodes,
        leaves=leaves,
        postponed=postponed,
        counts=counts,
    )
    ranges = Range.zeros(1)
    ranges["count"] = len(boxes)
    # Each round builds the top of every large range, and postpones its subtrees to the next round.
    while len(ranges):
        counts[2] = 0

        def build(index: int, ranges: np.ndarray = ranges) -> None:
            is_shared = pool is not None and ranges["count"][index] >= PARALLEL_BOXES
            build_range(builder, ranges, index, PARALLEL_BOXES // 16 if is_shared else most)

        (pool or ThreadPool(1)).map(build, np.argsort(-ranges["count"]))
        ranges = postponed[: counts[2]].copy()
    return Tree(nodes[: counts[0]].copy(), leaves[: counts[1]].copy())


def follow_poses(tree: Tree, poses: Iterable[np.ndarray]) -> Tree:
    """Fits the nodes anew to each pose, which is given as all of its boxes in order of number."""
    # A row of bounds for each node, then for each leaf, and last for an unused lane.
    node_count = len(tree.nodes)
    bounds = np.full((node_count + len(tree.leaves) + 1, 6), FAR, np.float32)
    rows = tree.children(np.arange(node_count), node_count + np.arange(len(tree.leaves)))
    rows[tree.nodes["children"] == DONE] = len(bounds) - 1
    levels = [np.zeros(1, int)]
    while len(levels[-1]):
        below = rows[levels[-1]]
        levels.append(below[below < node_count])

    fitted, members = [], np.where(tree.leaves < 0, tree.leaves[:, :1], tree.leaves)
    for boxes in poses:
        numbers = boxes["lower"][:, 3].view(np.int32) - NUMBER_BIAS
        # Upper bounds are negated, so that the least of two bounds is always the wider.
        sides = np.stack([boxes["lower"][:, :3], -boxes["upper"][:, :3]], axis=2).reshape(-1, 6)
        sides -= np.abs(sides) * 1e-6  # For the rounding of a blend.
        bounds[node_count:-1] = sides[np.searchsorted(numbers, members)].min(axis=1)
        for level in reversed(levels):
            bounds[level] = bounds[rows[level]].min(axis=1)
        fitted.append(bounds[rows].swapaxes(1, 2))
    nodes, signs = tree.nodes.copy(), np.array([[1], [-1]] * 3, np.float32)
    nodes["planes"] = np.min(fitted, axis=0) * signs
    return replace(tree, nodes=nodes, pose_planes=[planes * signs for planes in fitted])
