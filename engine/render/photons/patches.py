"""The faces of the boxes that photons are aimed at, cut into patches as finely as they deserve."""

from dataclasses import dataclass

import numpy as np

from ...kernels.integrator.photons.emission_guide import FACES, Patch
from ...kernels.vector_math import Transform
from ...scene.geometry.bounds import Bounds
from ...scene.geometry.tables import set_transforms

_MAX_TARGETS = 256
_MAX_FIRST_PATCHES = 8192
_MAX_PATCH_ANGLE = 0.25  # As seen from the camera, so that a vast plane is cut finely nearby.
_LEAST_THICKNESS = 1e-3  # Of a box's longest side.


def _cluster(centres: np.ndarray, count: int) -> np.ndarray:
    """A number under `count`, a power of two, for each point; near points share one."""
    labels = np.zeros(len(centres), np.int32)
    groups = [np.arange(len(centres))]
    while len(groups) < count:
        axes = [np.ptp(centres[group], axis=0).argmax() for group in groups]
        ordered = [
            g[np.argsort(centres[g, a], kind="stable")] for g, a in zip(groups, axes, strict=True)
        ]
        groups = [half for group in ordered for half in np.array_split(group, 2)]
    for label, group in enumerate(groups):
        labels[group] = label
    return labels


def group_targets(bounds: Bounds, instances: np.ndarray) -> tuple[Bounds, np.ndarray]:
    """Boxes around the given instances, and the number of every instance's box, or -1."""
    targets = np.full(len(bounds.centres), -1, np.int32)
    sizes = np.abs(bounds.half_sides[instances]).sum(axis=(1, 2))
    ranked = instances[np.argsort(-sizes, kind="stable")]
    alone = ranked if len(ranked) <= _MAX_TARGETS else ranked[: _MAX_TARGETS // 2]
    targets[alone] = np.arange(len(alone))
    boxes, rest = bounds.take(alone), ranked[len(alone) :]
    if not len(rest):
        return boxes, targets

    labels = _cluster(bounds.centres[rest], _MAX_TARGETS // 2)
    targets[rest] = len(alone) + labels
    order = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(_MAX_TARGETS // 2))
    lower, upper = bounds.take(rest[order]).aligned()
    groups = Bounds.between(np.minimum.reduceat(lower, starts), np.maximum.reduceat(upper, starts))
    return Bounds(*map(np.concatenate, zip(boxes, groups, strict=True))), targets


def _thickened(half_sides: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(half_sides, axis=2, keepdims=True)
    least = _LEAST_THICKNESS * lengths.max(axis=1, keepdims=True)
    normals = np.cross(np.roll(half_sides, -1, axis=1), np.roll(half_sides, -2, axis=1))
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-300)
    return np.where(lengths < least, normals * least, half_sides) * (1 + _LEAST_THICKNESS)


def _to_unit_cubes(centres: np.ndarray, half_sides: np.ndarray) -> np.ndarray:
    inverses = np.linalg.pinv(half_sides.transpose(0, 2, 1))
    transforms = Transform.zeros(len(centres))
    set_transforms(transforms, np.concatenate([inverses, -inverses @ centres[..., None]], axis=2))
    return transforms


@dataclass(frozen=True, eq=False)
class Patches:
    corners: np.ndarray
    sides: np.ndarray  # (patches, 2, 3). Their cross product points out of the box.
    targets: np.ndarray
    quadtrees: np.ndarray  # These two are as in `EmissionGuide`.
    to_targets: np.ndarray

    @classmethod
    def around(cls, boxes: Bounds, eye: np.ndarray) -> "Patches":
        half_sides = _thickened(boxes.half_sides.astype(float))
        half_sides[:, 0] *= np.where(np.linalg.det(half_sides) < 0, -1, 1)[:, None]
        corners, sides = [], []
        for axis in range(3):
            out, u, v = np.roll(half_sides, -axis, axis=1).transpose(1, 0, 2)
            corners += [boxes.centres + out - u - v, boxes.centres - out - u - v]
            sides += [2 * np.stack([u, v], axis=1), 2 * np.stack([v, u], axis=1)]
        faces = np.arange(FACES * len(half_sides), dtype=np.int32)
        patches = cls(
            np.stack(corners, axis=1).reshape(-1, 3),
            np.stack(sides, axis=1).reshape(-1, 2, 3),
            faces // FACES,
            ~faces,
            _to_unit_cubes(boxes.centres, half_sides),
        )
        while len(patches) < _MAX_FIRST_PATCHES // 4:
            lengths = np.linalg.norm(patches.sides, axis=2)
            is_coarse = np.sqrt(lengths.prod(axis=1)) > _MAX_PATCH_ANGLE * patches.distances(eye)
            if not is_coarse.any():
                break
            patches = patches.subdivided(is_coarse)[0]
        return patches

    def __len__(self) -> int:
        return len(self.targets)

    def distances(self, eye: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.corners + self.sides.sum(axis=1) / 2 - eye, axis=1)

    def first_guess(self, eye: np.ndarray) -> np.ndarray:
        """A probability for each: half by its size in view, and half the same for every target."""
        areas = np.linalg.norm(np.cross(self.sides[:, 0], self.sides[:, 1]), axis=1)
        weights = areas / (self.distances(eye) ** 2 + areas + 1e-300) + 1e-300
        within_target = weights / np.bincount(self.targets, weights)[self.targets]
        return (weights / weights.sum() + within_target / within_target.sum()) / 2

    def subdivided(self, is_chosen: np.ndarray) -> tuple["Patches", np.ndarray, np.ndarray]:
        """Quarters some patches. Also gives each new patch's parent, and its share of that."""
        parents = np.repeat(np.arange(len(self)), np.where(is_chosen, 4, 1))
        quarters = np.arange(len(parents)) - np.searchsorted(parents, parents)
        is_quarter = is_chosen[parents]
        sides = self.sides[parents] * np.where(is_quarter, 0.5, 1)[:, None, None]
        steps = np.stack([quarters & 1, quarters >> 1], axis=1)
        corners = self.corners[parents] + np.einsum("ns,nsc->nc", steps, sides)

        # Every leaf is renumbered, and those that were cut point to four new ones.
        firsts = np.searchsorted(parents, np.arange(len(self)))
        branches = len(self.quadtrees) + 4 * (np.cumsum(is_chosen) - 1)
        nodes, is_leaf = self.quadtrees.copy(), self.quadtrees < 0
        nodes[is_leaf] = np.where(is_chosen, branches, ~firsts)[~nodes[is_leaf]]
        nodes = np.concatenate([nodes, ~np.flatnonzero(is_quarter)], dtype=np.int32)
        patches = Patches(corners, sides, self.targets[parents], nodes, self.to_targets)
        return patches, parents, np.where(is_quarter, 0.25, 1)

    def packed(self) -> np.ndarray:
        patches = Patch.zeros(len(self))
        patches["corner"], patches["target"] = self.corners, self.targets
        patches["side_u"], patches["side_v"] = self.sides.transpose(1, 0, 2)
        return patches
