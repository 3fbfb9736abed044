"""Coarse grids that say how dense and how bright a varying volume is, and so where to look at it.

They are estimates. Where one is wrong the picture is noisier, but no darker or brighter.
"""

from typing import NamedTuple

from ...compiler import Array, Int32, Struct, Vec3, all_lanes, copysign, floor, inline, maximum
from ..spectrum import BLACK, Spectrum
from ..vector_math import FAR, max_component, min_component

_NUDGE_CELLS = 1e-3  # A point on a wall belongs to the cell that its ray is entering.


class MajorantCell(Struct):
    least: Spectrum  # Extinction that is found all over the cell.
    spread: float  # At least as much as extinction rises above that.
    glow: float  # The greatest emission.


class MajorantGrid(Struct):
    """In its instance's space. The world has several, each inside the next."""

    lower: Vec3
    cells_per_unit: Vec3
    size: Int32  # Cells along each side.
    first_cell: Int32
    instance: Int32  # -1 for the world.
    is_last: bool  # Of its instance's.


class Volumes(Struct):
    grids: Array[MajorantGrid]
    cells: Array[MajorantCell]
    first_grids: Array[Int32]  # For the world and then each instance; empty if no volume varies.
    world_material: Int32  # -1 unless the world holds a volume.
    are_present: bool  # Something does more than absorb evenly.


class Stretch(NamedTuple):
    """A part of a ray that lies in one cell."""

    end: float
    least: Spectrum
    spread: float
    glow: float


@inline
def stretch_in_grid(
    volumes: Volumes, instance: int, origin: Vec3, direction: Vec3, start: float
) -> Stretch:
    """For a ray in the instance's space. Beyond the grids there is nothing."""
    number, position = volumes.first_grids[instance + 1], origin + direction * start
    while True:
        grid = volumes.grids[number]
        place, step = (position - grid.lower) * grid.cells_per_unit, direction * grid.cells_per_unit
        sign, speed = copysign(Vec3(1.0), step), max_component(abs(step))
        corner = floor(place + step * (_NUDGE_CELLS / speed))
        if all_lanes((corner >= 0) & (corner < grid.size)):
            walls = corner + (sign + 1) * 0.5
            length = min_component((walls - place) * sign / maximum(abs(step), 1e-30))
            index = (int(corner.z) * grid.size + int(corner.y)) * grid.size + int(corner.x)
            cell = volumes.cells[grid.first_cell + index]
            end = start + max(length, _NUDGE_CELLS / speed, start * 1e-6)
            return Stretch(end, cell.least, cell.spread, cell.glow)
        if grid.is_last:
            return Stretch(FAR, BLACK, 0.0, 0.0)
        number += 1
