"""The Brick and Gabor Textures."""

from ...compiler import Float4, Int4, exp, floor, inline, noinline, shuffle, with_lane
from ..lane_math import lane_sum
from ..vector_math import PI, TAU, clamp, cos_sin_turns, smoothstep
from .hashes import first_lanes, hash_color, hash_floats
from .voronoi import first_of, neighbour_count, neighbours

IMPULSES_PER_CELL = 8


@inline
def _brick_tint(row: int, column: int) -> float:
    n = ((row << 16) + (column & 0xFFFF) + 1013) & 0x7FFFFFFF
    n ^= n >> 13
    return ((n * (n * n * 60493 + 19990303) + 1376312589) & 0x7FFFFFFF) * 2.0**-31


@noinline
def brick(position: Float4, mortar: Float4, shape: Float4) -> Float4:
    """A random number for the brick, then how much mortar covers it.

    `mortar`: size, smoothness, rows between shifted ones, rows between squashed ones.
    `shape`: width, height, shift, squash.
    """
    width, height, shift = shape.x, shape.y, 0.0
    row = floor(position.y / height)
    if mortar.z != 0 and mortar.w != 0:
        width *= shape.w if row % mortar.w == 0 else 1.0
        shift = width * shape.z if row % mortar.z == 0 else 0.0
    column = floor((position.x + shift) / width)
    x, y = position.x + shift - width * column, position.y - height * row
    margin = min(x, y, width - x, height - y)
    cover = 0.0
    if margin < mortar.x:
        cover = smoothstep((1 - margin / mortar.x) / mortar.y) if mortar.y != 0 else 1.0
    return Float4(_brick_tint(int(row), int(column)), cover, 0.0, 0.0)


@inline
def _random_pair(seed: Float4, dimensions: int) -> Float4:
    if dimensions == 3:
        return hash_color(seed, 4)
    x, y, z = shuffle(seed, 0, 2, 0, 0), shuffle(seed, 1, 0, 0, 0), shuffle(seed, 2, 1, 0, 0)
    return hash_floats(x, y, z, Float4(0.0), Int4(3))


@inline
def _wave_direction(random: Float4, waves: Float4, dimensions: int) -> Float4:
    inclination, azimuth, isotropy = waves.z / TAU, waves.w / TAU, 1 - clamp(waves.y, 0.0, 1.0)
    if dimensions == 2:
        x, y = cos_sin_turns(azimuth + (random.x - 0.5) * isotropy / 2)
        return Float4(x, y, 0.0, 0.0)
    z, radius = cos_sin_turns(inclination + random.x * isotropy / 2)
    x, y = cos_sin_turns(azimuth + random.y * isotropy / 2)
    return Float4(radius * x, radius * y, z, 0.0)


@noinline
def gabor(dimensions: int, position: Float4, waves: Float4) -> Float4:
    """The phasor of a sparse sum of windowed waves (Lagae et al. 2009; Tricard et al. 2019).

    `waves`: frequency, anisotropy, inclination and azimuth in radians.
    """
    position = first_lanes(position, dimensions)
    home, phasor = floor(position), Float4(0.0)
    for index in range(neighbour_count(1, dimensions)):
        offset = first_of(neighbours(index, 1, dimensions))
        cell, inside = home + offset, position - home - offset
        for seed in range(0, 3 * IMPULSES_PER_CELL, 3):
            centre = _random_pair(with_lane(cell, dimensions, seed + 1), dimensions)
            away = first_lanes(inside - centre, dimensions)
            squared = lane_sum(away * away)
            if squared < 1:
                random = _random_pair(with_lane(cell, dimensions, seed), dimensions)
                along = lane_sum(away * _wave_direction(random, waves, dimensions))
                real, imaginary = cos_sin_turns(along * max(waves.x, 0.001))
                envelope = exp(-PI * squared) * (0.5 + 0.5 * cos_sin_turns(squared / 2)[0])
                if _random_pair(with_lane(cell, dimensions, seed + 2), dimensions).x < 0.5:
                    envelope = -envelope
                phasor += Float4(real, imaginary, 0.0, 0.0) * envelope
    return phasor
