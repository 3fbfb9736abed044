"""Importance sampling of the world, on an octahedral map, which needs no trigonometry."""

from ...compiler import Vec3, copysign, inline, kernel, view
from ..sampling.distributions import pick_interval
from ..vector_math import length
from .tables import WorldMap


@inline
def _fold(x: float, y: float) -> tuple[float, float]:
    return copysign(1 - abs(y), x), copysign(1 - abs(x), y)


@inline
def map_direction(u: float, v: float) -> tuple[Vec3, float]:
    """The direction at a point of the unit square, and the solid angle per unit area there."""
    x, y = 2 * u - 1, 2 * v - 1
    z = 1 - abs(x) - abs(y)
    if z < 0:
        x, y = _fold(x, y)
    on_octahedron = Vec3(x, y, z)
    scale = 1 / length(on_octahedron)
    return on_octahedron * scale, 4 * scale**3


@kernel
def sample_world_map(world_map: WorldMap, u: float, v: float) -> tuple[Vec3, float]:
    """A direction and its density."""
    size = world_map.size
    row, row_probability, v = pick_interval(world_map.row_cdf, v)
    columns = view(world_map.column_cdfs, row * (size + 1), size + 1)
    column, column_probability, u = pick_interval(columns, u)
    direction, solid_angle = map_direction((column + u) / size, (row + v) / size)
    return direction, row_probability * column_probability * (size * size) / solid_angle


@kernel
def world_map_pdf(world_map: WorldMap, direction: Vec3) -> float:
    size, norm = world_map.size, abs(direction.x) + abs(direction.y) + abs(direction.z)
    x, y = direction.x / norm, direction.y / norm
    if direction.z < 0:
        x, y = _fold(x, y)
    column = min(max(int((x + 1) * 0.5 * size), 0), size - 1)
    row = min(max(int((y + 1) * 0.5 * size), 0), size - 1)
    cell = row * (size + 1) + column
    row_probability = world_map.row_cdf[row + 1] - world_map.row_cdf[row]
    column_probability = world_map.column_cdfs[cell + 1] - world_map.column_cdfs[cell]
    return row_probability * column_probability * (size * size) / (4 * norm**3)
