"""Runs varying volumes' materials all over their grids, to learn how dense each cell is."""

from ....compiler import Array, Int32, Vec3, entry, inline, local, maximum, minimum
from ...geometry.surface import describe_volume_point
from ...geometry.tables import clear_arrival
from ...kinds import RayKind
from ...sampling.sobol import sobol
from ...scene import Scene, ShadingContext
from ...spectrum import BLACK, Spectrum
from ...vector_math import FAR, average, length, max_component, transform_direction, transform_point
from ...volumes.majorants import MajorantCell, MajorantGrid
from .medium import Coefficients, add_varying_closures, clear_coefficients
from .volume_stack import WORLD

_RAY_KINDS = RayKind.VOLUME_SCATTER.bit_length()  # A material may differ between them.


@inline
def _survey_cell(
    scene: Scene,
    context: ShadingContext,
    grid: MajorantGrid,
    materials: Array[Int32],
    index: int,
    samples: int,
    cell: MajorantCell,
) -> None:
    point, found, size, side = (
        context.point,
        local(Coefficients),
        grid.size,
        1 / grid.cells_per_unit,
    )
    corner = Vec3(float(index % size), float(index // size % size), float(index // size // size))
    least, most, glow = Spectrum(FAR), BLACK, 0.0
    for sample in range(samples):
        position = grid.lower + (corner + Vec3(sobol(index, sample, 0))) * side
        reach = 0.0
        if grid.instance != WORLD:
            to_world = scene.geometry.instances[grid.instance].to_world
            if sample == 0:  # Voxel grids answer a footprint with the most that they hold in it.
                position = grid.lower + (corner + 0.5) * side
                reach = length(transform_direction(to_world, side)) / 2
            position = transform_point(to_world, position)
        kind: RayKind = 1 << (sample + index) % _RAY_KINDS  # type: ignore[assignment]
        clear_arrival(point, kind)
        point.history.length = 1.0
        for slot in range(len(materials)):
            describe_volume_point(point, grid.instance, materials[slot], position, Vec3(0, 0, 1))
            point.footprint = reach
            clear_coefficients(found)
            add_varying_closures(found, scene, context)
            least, most = minimum(least, found.extinction), maximum(most, found.extinction)
            glow = max(glow, average(abs(found.emission)))
    cell.least, cell.spread, cell.glow = least, max_component(most - least), glow


@entry
def survey_volume(
    scene: Scene,
    grid: MajorantGrid,
    materials: Array[Int32],
    samples: int,
    cells: Array[MajorantCell],
    start: int,
    end: int,
) -> None:
    """Fills a range of one grid's cells with the extremes of `samples` points in each."""
    context = local(ShadingContext)
    for index in range(start, end):
        _survey_cell(scene, context, grid, materials, index, samples, cells[index])
