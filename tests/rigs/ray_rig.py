"""Casts given rays into a `Stage`."""

import numpy as np

from seidel.engine.compiler import Array, entry, view
from seidel.engine.kernels.bvh.state import Traversal
from seidel.engine.kernels.bvh.traverse import MAX_RAYS, find_any, find_nearest, find_next
from seidel.engine.kernels.kinds import RayKind
from seidel.engine.kernels.scene import Scene
from seidel.engine.scene.build import SceneBuilder


@entry
def trace_all(
    scene: Scene, rays: Array[Traversal], stop_at_first: bool, counts: Array[int]
) -> None:
    """With `counts`, it goes on from the first hits to all the others."""
    for start in range(0, len(rays), MAX_RAYS):
        batch = view(rays, start, min(MAX_RAYS, len(rays) - start))
        if stop_at_first:
            find_any(scene.geometry, scene.bvh, batch)
        else:
            find_nearest(scene.geometry, scene.bvh, batch)
        has_more = len(counts) > 0
        while has_more:
            has_more = False
            for index in range(len(batch)):
                batch[index].wants_next = batch[index].hit.instance >= 0
                counts[start + index] += batch[index].wants_next
                has_more |= batch[index].wants_next
            find_next(scene.geometry, scene.bvh, batch)


def _traced(stage, origins, directions, flattens, stop_at_first, time, counts):
    states = Traversal.zeros(len(directions))
    rays = states["ray"]
    rays["origin"], rays["direction"], rays["max_distance"] = origins, directions, 1e30
    rays["visibility"], rays["skipped_instance"], rays["time"] = RayKind.CAMERA, -1, time
    tables = SceneBuilder(not flattens).build(stage.description(), 2).tables
    trace_all(tables, states, stop_at_first, counts)
    return states["hit"]


def cast(stage, origins, directions, flattens=True, stop_at_first=False, time=0.5):
    """The distance to each ray's hit, or infinity."""
    hits = _traced(stage, origins, directions, flattens, stop_at_first, time, np.zeros(0, np.int64))
    return np.where(hits["instance"] >= 0, hits["distance"], np.inf)


def count_hits(stage, origins, directions, time=0.5):
    counts = np.zeros(len(directions), np.int64)
    _traced(stage, origins, directions, True, True, time, counts)
    return counts
