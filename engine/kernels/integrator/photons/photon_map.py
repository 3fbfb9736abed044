"""One photon pass's photons, and a hash grid that finds those near a point in a single bucket.

The radius grows with distance from the camera, as a pixel's footprint does, so the grid has a
level for each power of two. A photon is listed in every cell from which it can be seen.
"""

from typing import Annotated

from ....compiler import (
    Array,
    Float4,
    Int4,
    Int16,
    Int32,
    Struct,
    Vec3,
    bits_as_float,
    entry,
    float_as_bits,
    floor,
    inline,
    kernel,
    prefetch,
    with_lane,
)
from ...bvh.build import NUMBER_BIAS
from ...cameras import Camera, pixel_footprint
from ...spectrum import Spectrum
from ...vector_math import length
from .beams import BeamTree

CHUNK_PHOTONS = 2048  # A pass emits its photons in chunks, and each has its own part of the map.
_CELL_RADII = 6  # A cell is between half this and this many radii wide.
MAX_CELLS_PER_PHOTON = 16


class Photon(Struct):
    position: Vec3
    power: Spectrum
    incoming: Vec3  # Towards where it came from.
    normal: Vec3  # Of the triangle that it landed on, turned to the side that it came from.
    flight: float  # How far it has come since the last surface that it met.
    instance: Int32
    is_backfacing: bool
    lets_light_through: bool  # Its surface does.
    light_group: Int16
    etendue: float  # See `photon_mis.py`. 0 if no camera path can compete with it.
    depth: Int16
    visibility: Int16  # The kinds of ray that can see where it came from.
    patch: Int32  # What it was aimed at.
    time: float
    # For pilots: the sum of the squared weights with which camera paths have gathered it.
    importance: Annotated[Array[Int32], 1]


class PhotonMap(Struct):
    photons: Array[Photon]  # In chunks of equal capacity.
    chunk_counts: Array[Int32]
    bucket_starts: Array[Int32]  # In `entries`, for a power of two of buckets. Then the end.
    # A position, and the photon's number as the bits of a float. NUMBER_BIAS keeps that normal.
    entries: Array[Float4]
    beams: BeamTree
    index: int  # Of the photon pass.
    eye: Vec3
    base_radius: float
    radius_slope: float  # Under 1/3, so that a photon is seen from two levels at most.


@entry
def measure_footprint(camera: Camera, eye: Vec3, distance: float) -> tuple[float, float]:
    """A pixel's width at the eye, and what it gains for each unit of distance."""
    at_eye = pixel_footprint(camera, eye)
    return at_eye, max(
        pixel_footprint(camera, eye + Vec3(distance, 0.0, 0.0)) - at_eye, 0.0
    ) / distance


@inline
def radius_at(photon_map: PhotonMap, position: Vec3) -> float:
    return photon_map.base_radius + photon_map.radius_slope * length(position - photon_map.eye)


@inline
def _level(radius: float) -> int:
    """The float exponent of the cell's width."""
    return float_as_bits(radius * _CELL_RADII) >> 23


@inline
def _cell(position: Vec3, level: int) -> Int4:
    return Int4(floor(position * bits_as_float(254 - level << 23)))


@inline
def _bucket(photon_map: PhotonMap, x: int, y: int, z: int, level: int) -> int:
    """Neighbouring cells and levels differ in the low bits, so no photon is in a bucket twice."""
    block = (x >> 1) * 0x8DA6B343 + (y >> 1) * 0xD8163841 + (z >> 1) * 0xCB1AB31F + (level >> 1)
    parity = x & 1 | (y & 1) << 1 | (z & 1) << 2 | (level & 1) << 3
    return (block * 0x9E3779B1 >> 20 << 4 | parity) & len(photon_map.bucket_starts) - 2


@kernel
def _list_photon(photon_map: PhotonMap, number: int, is_counting: bool) -> None:
    position, starts = photon_map.photons[number].position, photon_map.bucket_starts
    radius = radius_at(photon_map, position)
    least, most = radius / (1 + photon_map.radius_slope), radius / (1 - photon_map.radius_slope)
    for level in range(_level(least), _level(most) + 1):
        first, last = _cell(position - most, level), _cell(position + most, level)
        for z in range(first.z, min(last.z, first.z + 1) + 1):
            for y in range(first.y, min(last.y, first.y + 1) + 1):
                for x in range(first.x, min(last.x, first.x + 1) + 1):
                    bucket = _bucket(photon_map, x, y, z, level)
                    starts[bucket] += 1 if is_counting else -1
                    if not is_counting:
                        tag = bits_as_float(number + NUMBER_BIAS)
                        photon_map.entries[starts[bucket]] = with_lane(Float4(position), 3, tag)


@kernel
def _list_photons(photon_map: PhotonMap, is_counting: bool) -> None:
    capacity = len(photon_map.photons) // len(photon_map.chunk_counts)
    for chunk in range(len(photon_map.chunk_counts)):
        for number in range(chunk * capacity, chunk * capacity + photon_map.chunk_counts[chunk]):
            _list_photon(photon_map, number, is_counting)


@kernel
def build_grid(photon_map: PhotonMap) -> None:
    """A counting sort: each bucket fills from its end down to its start."""
    starts = photon_map.bucket_starts
    for bucket in range(len(starts)):
        starts[bucket] = 0
    _list_photons(photon_map, True)
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    _list_photons(photon_map, False)


@inline
def bucket_at(photon_map: PhotonMap, position: Vec3, radius: float) -> int:
    """The bucket that lists every photon within `radius_at` of a position, among others."""
    level = _level(radius)
    cell = _cell(position, level)
    return _bucket(photon_map, cell.x, cell.y, cell.z, level)


@inline
def prefetch_bucket(photon_map: PhotonMap, position: Vec3) -> int:
    """The first of two steps that fetch a bucket while other work goes on. Returns its number."""
    bucket = bucket_at(photon_map, position, radius_at(photon_map, position))
    prefetch(photon_map.bucket_starts, 4 * bucket)
    return bucket


@inline
def prefetch_entries(photon_map: PhotonMap, bucket: int) -> None:
    for line in range(2):
        prefetch(photon_map.entries, 16 * photon_map.bucket_starts[bucket] + 64 * line)
