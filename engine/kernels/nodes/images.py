"""Filtered image lookups."""

from ...compiler import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    UInt8,
    floor,
    inline,
    kernel,
    load_lanes,
    maximum,
    minimum,
    noinline,
    shuffle,
    where,
    with_lane,
)
from .instruction_set import Extension, Interpolation

MISSING = Float4(1.0, 0.0, 1.0, 1.0)
FIRST_TILE = 1001
TILES_ACROSS = 10


class Texture(Struct):
    """One image, or one UDIM tile, bottom row first. Only one of its arrays is filled."""

    floats: Array[float]  # RGBA.
    bytes: Array[UInt8]  # RGBA, or grey.
    size: Float4  # Width, width, height, height.
    width: Int32
    is_grey: bool
    interpolation: Interpolation
    extension: Extension
    tile: Int32  # 0 unless it is a UDIM tile.
    tile_count: Int32  # The other tiles of its image follow the first.


@inline
def _texel(texture: Texture, index: int) -> Float4:
    if len(texture.floats) > 0:
        return load_lanes(Float4, texture.floats, 4 * index)
    if texture.is_grey:
        return with_lane(Float4(texture.bytes[index] * (1 / 255)), 3, 1.0)
    return load_lanes(Float4, texture.bytes, 4 * index) * (1 / 255)


@inline
def _extend(cells: Float4, weights: Float4, size: Float4, extension: int) -> tuple[Int4, Float4]:
    """Rows or columns wrapped into the image, and their weights. Any input is safe, even NaN."""
    if extension == Extension.REPEAT:
        cells -= size * floor((cells + 0.5) * (1 / size))  # The division need not wait for cells.
    elif extension == Extension.MIRROR:
        cells -= 2 * size * floor((cells + 0.5) / (2 * size))
        cells = minimum(cells, 2 * size - 1 - cells)
    elif extension == Extension.CLIP:
        weights = where((cells >= 0) & (cells < size), weights, 0.0)
    return Int4(minimum(maximum(cells, 0.0), size - 1)), weights


@inline
def _spline_taps(coordinate: float, size: float, extension: int) -> tuple[Int4, Float4]:
    """The four rows or columns under a cubic B-spline."""
    centre = coordinate * size - 0.5
    cells = floor(centre) + Float4(-1.0, 0.0, 1.0, 2.0)
    away = abs(cells - centre)
    weights = ((2 - away) ** 3 - 4 * maximum(1 - away, 0.0) ** 3) * (1 / 6)
    return _extend(cells, weights, Float4(size), extension)


@noinline
def _cubic(texture: Texture, uv: Float4) -> Float4:
    columns, across = _spline_taps(uv.x, texture.size.x, texture.extension)
    rows, up = _spline_taps(uv.y, texture.size.z, texture.extension)
    total = Float4(0.0)
    for j in range(4):
        for i in range(4):
            total += _texel(texture, rows[j] * texture.width + columns[i]) * (across[i] * up[j])
    return total


@inline
def _filter(texture: Texture, uv: Float4) -> Float4:
    if texture.interpolation == Interpolation.CUBIC:
        return _cubic(texture, uv)
    # The lanes hold the left and right columns, then the lower and upper rows.
    centre = shuffle(uv, 0, 0, 1, 1) * texture.size
    centre = floor(centre) if texture.interpolation == Interpolation.CLOSEST else centre - 0.5
    corners = floor(centre) + Float4(0.0, 1.0, 0.0, 1.0)
    cells, weights = _extend(corners, 1 - abs(corners - centre), texture.size, texture.extension)
    lower, upper = cells.z * texture.width, cells.w * texture.width
    left = (
        _texel(texture, lower + cells.x) * weights.z + _texel(texture, upper + cells.x) * weights.w
    )
    right = (
        _texel(texture, lower + cells.y) * weights.z + _texel(texture, upper + cells.y) * weights.w
    )
    return left * weights.x + right * weights.y


@inline
def _find_tile(textures: Array[Texture], first: int, corner: Float4) -> int:
    if 0 <= corner.x < TILES_ACROSS and corner.y >= 0:
        for index in range(first, first + textures[first].tile_count):
            if textures[index].tile == FIRST_TILE + corner.x + TILES_ACROSS * corner.y:
                return index
    return -1


@kernel
def look_up(textures: Array[Texture], index: int, uv: Float4) -> Float4:
    """The stored RGBA, filtered before any decoding, as Cycles does."""
    if textures[index].tile != 0:
        index = _find_tile(textures, index, floor(uv))
        if index < 0:
            return MISSING
        uv -= floor(uv)
    return _filter(textures[index], uv)
