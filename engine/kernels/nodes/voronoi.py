"""The Voronoi Texture in one to four dimensions: one jittered point in each cell of a grid."""

from ..backend import Float4, Struct, floor, inline, kernel, local, outline, sqrt, with_lane
from ..node_kinds import Feature, Metric
from ..vector_math import FAR, clamp, lerp, smoothstep
from .hashes import first_lanes, hash_cell, hash_color, hash_position, lane_sum, option
from .noise import MAX_DETAIL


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
def first_neighbour(reach: float, dimensions: int) -> Float4:
    return first_lanes(Float4(-reach), dimensions)


@inline
def next_neighbour(offset: Float4, reach: float) -> Float4:
    """Counts through the cells up to `reach` away along each axis, x fastest."""
    if offset.x < reach:
        return offset + Float4(1.0, 0.0, 0.0, 0.0)
    if offset.y < reach:
        return Float4(-reach, offset.y + 1, offset.z, offset.w)
    if offset.z < reach:
        return Float4(-reach, -reach, offset.z + 1, offset.w)
    return Float4(-reach, -reach, -reach, offset.w + 1)


@inline
def neighbour_count(reach: int, dimensions: int) -> int:
    count = 1
    for _ in range(dimensions):
        count *= 2 * reach + 1
    return count


@kernel
def _point(grid: Grid, cell: Float4, offset: Float4) -> Float4:
    """The point of a neighbouring cell, from the corner of `cell`."""
    if grid.uses_pcg:
        jitter = hash_cell(cell + offset, grid.dimensions)
    else:
        jitter = hash_position(cell + offset, grid.dimensions)
    return offset + first_lanes(jitter, grid.dimensions) * grid.randomness


@outline
def _color(grid: Grid, cell: Float4) -> Float4:
    if grid.uses_pcg:
        return hash_cell(cell, max(grid.dimensions, 3))
    return hash_color(cell, grid.dimensions)


@outline
def _minkowski(size: Float4, exponent: float) -> float:
    return lane_sum(size**exponent) ** (1 / exponent)


@inline
def _distance(grid: Grid, difference: Float4) -> float:
    size = abs(difference)
    if grid.metric == Metric.EUCLIDEAN:
        return sqrt(lane_sum(size * size))
    if grid.metric == Metric.MANHATTAN:
        return lane_sum(size)
    if grid.metric == Metric.CHEBYCHEV:
        return max(size.x, size.y, size.z, size.w)
    return _minkowski(size, grid.exponent)


@outline
def _nearest(grid: Grid, cell: Float4, centre: Float4, target: Float4, second: bool) -> Float4:
    """The offset of the cell, among those round `centre`, whose point is (second) nearest."""
    offset = first_neighbour(1, grid.dimensions)
    best, runner_up, best_distance, runner_up_distance = centre, centre, FAR, FAR
    for _ in range(neighbour_count(1, grid.dimensions)):
        distance = _distance(grid, _point(grid, cell, centre + offset) - target)
        if distance < best_distance:
            runner_up, runner_up_distance = best, best_distance
            best, best_distance = centre + offset, distance
        elif distance < runner_up_distance:
            runner_up, runner_up_distance = centre + offset, distance
        offset = next_neighbour(offset, 1)
    return runner_up if second else best


@outline
def _smooth_nearest(grid: Grid, cell: Float4, inside: Float4) -> Float4:
    """Quilez's polynomial smooth minimum over all neighbours."""
    offset, value, least = first_neighbour(2, grid.dimensions), Float4(0.0), 0.0
    for index in range(neighbour_count(2, grid.dimensions)):
        point = _point(grid, cell, offset)
        distance = _distance(grid, point - inside)
        share = smoothstep(0.5 + 0.5 * (least - distance) / grid.smoothness) if index else 1.0
        if share > 0:
            dip = grid.smoothness * share * (1 - share)
            least = lerp(least, distance, share) - dip
            own = point if grid.wants_position else _color(grid, cell + offset)
            value += (own - value) * share - dip / (1 + 3 * grid.smoothness)
        offset = next_neighbour(offset, 2)
    if grid.wants_position:
        return first_lanes(cell + value, grid.dimensions)
    return with_lane(value, 3, least)


@outline
def _distance_to_edge(grid: Grid, cell: Float4, inside: Float4, nearest: Float4) -> float:
    offset, least = first_neighbour(1, grid.dimensions), FAR
    for _ in range(neighbour_count(1, grid.dimensions)):
        point = _point(grid, cell, offset)
        across = point - nearest
        squared = lane_sum(across * across)
        if squared > 0.0001:
            least = min(
                least, lane_sum(((nearest + point) * 0.5 - inside) * across) / sqrt(squared)
            )
        offset = next_neighbour(offset, 1)
    return least


@outline
def _octave(grid: Grid, position: Float4) -> Float4:
    cell = floor(position)
    inside = position - cell
    if grid.feature == Feature.SMOOTH_F1 and grid.smoothness > 0:
        return _smooth_nearest(grid, cell, inside)
    offset = _nearest(grid, cell, Float4(0.0), inside, grid.feature == Feature.F2)
    point = _point(grid, cell, offset)
    if grid.feature == Feature.DISTANCE_TO_EDGE:
        return Float4(_distance_to_edge(grid, cell, inside, point))
    if grid.feature == Feature.N_SPHERE_RADIUS:
        neighbour = _point(grid, cell, _nearest(grid, cell, offset, point, True))
        return Float4(_distance(grid, neighbour - point) / 2)
    if grid.wants_position:
        return cell + point
    return with_lane(_color(grid, cell + offset), 3, _distance(grid, point - inside))


@outline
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
    farthest = _distance(grid, first_lanes(Float4(reach), grid.dimensions))
    return value / with_lane(
        Float4(limit), 3, limit * farthest * (1 + (grid.feature == Feature.F2))
    )
