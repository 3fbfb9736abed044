"""Builds a grid of bounds over each volume that varies."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..device.thread_pool import ThreadPool
from ..kernels.geometry.measures import mesh_bounds
from ..kernels.integrator.media.survey import survey_volume
from ..kernels.integrator.media.volume_stack import WORLD
from ..kernels.scene import Scene
from ..kernels.volumes.majorants import MajorantCell, MajorantGrid, Volumes
from .geometry.bounds import instances_with

_LARGEST_GRID, _WORLD_GRID = 32, 16  # Cells along a side.
_MAX_CELLS = 1 << 17  # Many volumes share this many, so each gets a coarser grid.
_CELL_SAMPLES, _LEAST_GRID_SAMPLES = 6, 48
_WORLD_GROWTH = 4  # Each of the world's grids fills the middle cells of the next.
_WORLD_REACH = 10_000  # As in Cycles, a varying world ends about this far away.
_MARGIN = 0.01
# Collisions for each crossing of a grid. The first keep a thin volume's noise down. The second find
# whatever the survey missed.
_THIN_COLLISIONS, _SPARE_COLLISIONS = 2.0, 0.2
_SPREAD_MARGIN, _SPARE_GLOW = 1.25, 0.002


class _Box(NamedTuple):
    instance: int
    materials: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    size: int
    width: float  # In the world.
    is_last: bool = True


def _world_boxes(scene: Scene, material: int) -> Iterator[_Box]:
    lower, upper = np.array([scene.lower, scene.upper], float)
    centre, reach = np.zeros(3), 10.0
    if (lower <= upper).all():
        centre, reach = (lower + upper) / 2, float(np.clip((upper - lower).max() / 2, 1e-2, 100))
    is_last = False
    while not is_last:
        is_last = reach >= _WORLD_REACH + np.abs(centre).max()
        materials = np.array([material], np.int32)
        yield _Box(
            WORLD, materials, centre - reach, centre + reach, _WORLD_GRID, 2 * reach, is_last
        )
        reach *= _WORLD_GROWTH


def _instance_boxes(scene: Scene, varying_volumes: np.ndarray) -> Iterator[_Box]:
    """`varying_volumes` has, for each material, its volume if that varies, or -1."""
    geometry = scene.geometry
    instances = np.flatnonzero(instances_with(geometry, varying_volumes >= 0))
    size = int(np.clip(np.cbrt(_MAX_CELLS / max(len(instances), 1)), 1, _LARGEST_GRID))
    extents = {}
    for instance in instances.tolist():
        record = np.asarray(geometry.instances)[instance]
        owner = np.asarray(geometry.objects)[record["object"]]
        mesh, slots = int(owner["mesh"]), slice(owner["first_slot"], owner["last_slot"] + 1)
        if mesh not in extents:
            extents[mesh] = np.array(mesh_bounds(geometry.meshes[mesh]), float)
        lower, upper = extents[mesh]
        margin = _MARGIN * max((upper - lower).max(), 1e-12)
        volumes = np.setdiff1d(varying_volumes[np.asarray(geometry.slot_materials)[slots]], -1)
        axes = np.array(record["to_world"].tolist()[:3])
        width = float(np.linalg.norm(axes.T * (upper - lower + margin), axis=0).max())
        yield _Box(instance, volumes.astype(np.int32), lower - margin, upper + margin, size, width)


def _over_neighbours(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The least or the greatest of the 27 cells around each."""
    for axis in range(3):
        cells = np.arange(values.shape[axis])
        before, after = (values.take(cells + step, axis, mode="clip") for step in (-1, 1))
        values = extreme(extreme(before, after), values)
    return values


def _widen(cells: np.ndarray, box: _Box) -> None:
    """A few points miss a cell's extremes, so each cell allows for part of its neighbours'."""
    cube = cells.reshape(box.size, box.size, box.size)
    least, most = cube["least"].copy(), cube["least"] + cube["spread"][..., None]
    cube["least"] = (least + _over_neighbours(np.minimum, least)) / 2
    most = (most + _over_neighbours(np.maximum, most)) / 2
    spread = (most - cube["least"]).max(axis=-1)
    thin = np.minimum(4 * spread, _THIN_COLLISIONS / box.width)
    cube["spread"] = _SPREAD_MARGIN * spread + thin + _SPARE_COLLISIONS / box.width
    glow = (cube["glow"] + _over_neighbours(np.maximum, cube["glow"])) / 2
    cube["glow"] = glow + (_SPARE_GLOW * glow.max() or 1e-20)


def build_volumes(scene: Scene, world_material: int, pool: ThreadPool) -> Volumes:
    materials = scene.shading.materials
    inner = materials["volume"]
    varying = np.where((inner >= 0) & (materials["instruction_count"][inner] > 0), inner, -1)
    boxes = [*_instance_boxes(scene, varying)] if (varying >= 0).any() else []
    if varying[world_material] >= 0:
        boxes += _world_boxes(scene, varying[world_material])

    grids: list[MajorantGrid] = []
    cells = MajorantCell.zeros(sum(box.size**3 for box in boxes))
    first_grids, first_cell = np.full(len(scene.geometry.instances) + 1 if boxes else 0, -1), 0
    for box in boxes:
        if first_grids[box.instance + 1] < 0:
            first_grids[box.instance + 1] = len(grids)
        grid = MajorantGrid(
            lower=box.lower,
            cells_per_unit=box.size / (box.upper - box.lower),
            size=box.size,
            first_cell=first_cell,
            instance=box.instance,
            is_last=box.is_last,
        )
        own = cells[first_cell : first_cell + box.size**3]
        samples = max(_CELL_SAMPLES, _LEAST_GRID_SAMPLES // len(own))
        survey = partial(survey_volume, scene, grid, box.materials, samples, own)
        pool.over_range(survey, len(own), least_share=1024)
        _widen(own, box)
        grids.append(grid)
        first_cell += len(own)
    return Volumes(
        grids=grids,
        cells=cells,
        first_grids=first_grids.astype(np.int32),
        world_material=world_material if materials["holds_volume"][world_material] else -1,
        are_present=(inner >= 0).any(),
    )
