"""The Voronoi Texture in one to four dimensions: a jittered point in each cell (Worley 1996)."""

from ...compiler import (
    Array,
    Float4,
    Struct,
    floor,
    inline,
    load_lanes,
    local,
    local_array,
    maximum,
    minimum,
    noinline,
    sqrt,
    store_lanes,
    where,
    with_lane,
)
from ..vector_math import FAR, clamp, lerp, smoothstep
from .hashes import LANES, Points, first_lanes, hash_color, jenkins_points, option, pcg
from .instruction_set import Feature, Metric
from .noise import MAX_DETAIL

MOST_NEIGHBOURS = 628  # 5**4, in whole fours.


class Grid(Struct):
    dimensions: int
    feature: int
    metric: int
    uses_pcg: bool  # Blender 5 changed the hash.
    wants_position: bool  # In place of the colour and distance.
    smoothness: float
    exponent: float
    randomness: float


@inline
def neighbour_count(reach: int, dimensions: int) -> int:
    count = 1
    for _ in range(dimensions):
        count *= 2 * reach + 1
    return count


@inline
def neighbours(first: int, reach: int, dimensions: int) -> Points:
    """The offsets of four of the cells that lie up to `reach` away, counted with x fastest."""
    side, index = 2 * reach + 1, LANES + first
    per_side, start = 1 / side, first_lanes(Float4(reach), dimensions)
    row = floor((index + 0.5) * per_side)
    slab = floor((index + 0.5) * (per_side * per_side))
    block = floor((index + 0.5) * (per_side * per_side * per_side))
    x, y, z = index - row * side, row - slab * side, slab - block * side
    return Points(x - start.x, y - start.y, z - start.z, block - start.w)


@inline
def first_of(points: Points) -> Float4:
    return Float4(points.x.x, points.y.x, points.z.x, points.w.x)


@inline
def _shifted(points: Points, by: Float4) -> Points:
    return Points(points.x + by.x, points.y + by.y, points.z + by.z, points.w + by.w)


@inline
def _four_of(point: Float4) -> Points:
    return Points(Float4(point.x), Float4(point.y), Float4(point.z), Float4(point.w))


@inline
def _dot(a: Points, b: Points) -> Float4:
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w)


@inline
def _points(grid: Grid, cell: Float4, offsets: Points) -> Points:
    """The points of neighbouring cells, from the corner of `cell`."""
    cells, dimensions = _shifted(offsets, cell), grid.dimensions
    jitter = pcg(cells, dimensions) if grid.uses_pcg else jenkins_points(cells, dimensions)
    amount = first_lanes(Float4(grid.randomness), dimensions)
    x, y = offsets.x + jitter.x * amount.x, offsets.y + jitter.y * amount.y
    return Points(x, y, offsets.z + jitter.z * amount.z, offsets.w + jitter.w * amount.w)


@noinline
def _point(grid: Grid, cell: Float4, offset: Float4) -> Float4:
    return first_of(_points(grid, cell, _four_of(offset)))


@noinline
def _color(grid: Grid, cell: Float4) -> Float4:
    if grid.uses_pcg:
        return first_of(pcg(_four_of(cell), max(grid.dimensions, 3)))
    return hash_color(cell, grid.dimensions)


@noinline
def _other_lengths(grid: Grid, vectors: Points) -> Float4:
    x, y, z, w = abs(vectors.x), abs(vectors.y), abs(vectors.z), abs(vectors.w)
    if grid.metric == Metric.MANHATTAN:
        return x + y + z + w
    if grid.metric == Metric.CHEBYCHEV:
        return maximum(maximum(x, y), maximum(z, w))
    total, sizes = Float4(0.0), (x, y, z, w)
    for axis in range(grid.dimensions):
        total += sizes[axis] ** grid.exponent
    return total ** (1 / grid.exponent)


@inline
def _lengths(grid: Grid, vectors: Points) -> Float4:
    is_euclidean = grid.metric == Metric.EUCLIDEAN
    return sqrt(_dot(vectors, vectors)) if is_euclidean else _other_lengths(grid, vectors)


@noinline
def _measure(grid: Grid, cell: Float4, target: Float4, reach: int, distances: Array[float]) -> int:
    """From `target` to the point of each neighbour. Returns how many there are."""
    count = neighbour_count(reach, grid.dimensions)
    for first in range(0, count, 4):
        points = _points(grid, cell, neighbours(first, reach, grid.dimensions))
        found = _lengths(grid, _shifted(points, -target))
        store_lanes(distances, first, where(LANES + first < count, found, FAR))
    return count


@inline
def _least(distances: Array[float], count: int) -> int:
    """The index of the first of the smallest."""
    least, at = Float4(FAR), Float4(0.0)
    for first in range(0, count, 4):
        four = load_lanes(Float4, distances, first)
        at = where(four < least, LANES + first, at)
        least = minimum(four, least)
    at = where(least <= min(least.x, least.y, least.z, least.w), at, count - 1)
    return int(min(at.x, at.y, at.z, at.w))


@noinline
def _nearest(grid: Grid, cell: Float4, target: Float4, second: bool) -> tuple[Float4, float]:
    """The offset of the cell whose point is nearest, or second nearest, and its distance."""
    distances = local_array(float, MOST_NEIGHBOURS)
    count = _measure(grid, cell, target, 1, distances)
    index = _least(distances, count)
    if second:
        distances[index] = FAR
        index = _least(distances, count)
    return first_of(neighbours(index, 1, grid.dimensions)), distances[index]


@noinline
def _smooth_nearest(grid: Grid, cell: Float4, inside: Float4) -> Float4:
    """The polynomial smooth minimum (Quilez 2013) over all neighbours."""
    distances = local_array(float, MOST_NEIGHBOURS)
    count = _measure(grid, cell, inside, 2, distances)
    smoothness, value, least = grid.smoothness, Float4(0.0), FAR
    for index in range(count):
        distance = distances[index]
        if distance < least + smoothness:
            share = smoothstep(0.5 + 0.5 * (least - distance) / smoothness)
            dip = smoothness * share * (1 - share)
            least = least * (1 - share) + distance * share - dip
            offset = first_of(neighbours(index, 2, grid.dimensions))
            own = _point(grid, cell, offset) if grid.wants_position else _color(grid, cell + offset)
            value += (own - value) * share - dip / (1 + 3 * smoothness)
    if grid.wants_position:
        return first_lanes(cell + value, grid.dimensions)
    return with_lane(value, 3, least)


@noinline
def _distance_to_edge(grid: Grid, cell: Float4, inside: Float4, nearest: Float4) -> float:
    count, least = neighbour_count(1, grid.dimensions), Float4(FAR)
    for first in range(0, count, 4):
        across = _shifted(_points(grid, cell, neighbours(first, 1, grid.dimensions)), -nearest)
        squared = _dot(across, across)
        to_bisector = (_dot(across, _four_of(nearest - inside)) + squared / 2) / sqrt(squared)
        least = minimum(
            least, where((squared > 0.0001) & (LANES + first < count), to_bisector, FAR)
        )
    return min(least.x, least.y, least.z, least.w)


@inline
def _octave(grid: Grid, position: Float4) -> Float4:
    cell = floor(position)
    inside = position - cell
    if grid.feature == Feature.SMOOTH_F1 and grid.smoothness > 0:
        return _smooth_nearest(grid, cell, inside)
    offset, distance = _nearest(grid, cell, inside, grid.feature == Feature.F2)
    if grid.feature < Feature.DISTANCE_TO_EDGE and not grid.wants_position:
        return with_lane(_color(grid, cell + offset), 3, distance)
    point = _point(grid, cell, offset)
    if grid.feature == Feature.DISTANCE_TO_EDGE:
        return Float4(_distance_to_edge(grid, cell, inside, point))
    if grid.feature == Feature.N_SPHERE_RADIUS:
        return Float4(_nearest(grid, cell + offset, point - offset, True)[1] / 2)
    return cell + point


@noinline
def voronoi(mode: int, position: Float4, octaves: Float4, shape: Float4) -> Float4:
    """A colour with the distance in its last lane, or a position.

    Options: dimensions, `Feature`, `Metric`, normalize, `uses_pcg`, `wants_position`.
    `octaves`: detail, roughness, lacunarity. `shape`: smoothness, exponent, randomness.
    """
    grid = local(Grid)
    grid.dimensions, grid.feature, grid.metric = option(mode, 0), option(mode, 1), option(mode, 2)
    grid.uses_pcg, grid.wants_position = option(mode, 4) != 0, option(mode, 5) != 0
    grid.smoothness, grid.exponent = clamp(shape.x / 2, 0.0, 0.5), shape.y
    grid.randomness = clamp(shape.z, 0.0, 1.0)
    position = first_lanes(position, grid.dimensions)
    roughness = clamp(octaves.y, 0.0, 1.0)
    detail = clamp(octaves.x, 0.0, MAX_DETAIL) if roughness > 0 else 0.0
    to_edge = grid.feature == Feature.DISTANCE_TO_EDGE
    reach = 0.5 + 0.5 * grid.randomness

    value, limit = Float4(8.0 if to_edge else 0.0), reach if to_edge else 0.0
    frequency, amplitude = 1.0, 1.0
    for octave in range(int(-floor(-detail)) + 1):
        own = _octave(grid, position * frequency)
        share = amplitude * min(detail + 1 - octave, 1.0)
        if to_edge:
            value = Float4(lerp(value.w, min(value.w, own.w / frequency), share))
            limit = lerp(limit, reach / frequency, share)
        elif grid.wants_position:
            value += (own / frequency - value) * share
        else:
            value += own * share
            limit += share
        frequency *= octaves.z
        amplitude *= roughness

    if option(mode, 3) == 0 or grid.wants_position:
        return value
    if to_edge:
        return value / limit
    farthest = _lengths(grid, _four_of(first_lanes(Float4(reach), grid.dimensions))).x
    return value / with_lane(
        Float4(limit), 3, limit * farthest * (1 + (grid.feature == Feature.F2))
    )
