"""Running sums for each pixel and pass.

They are doubles, so the order in which samples arrive, and so the number of threads, changes
nothing that survives rounding to a float.
"""

import enum
from typing import Annotated

from ...compiler import Array, Float64, Int32, Struct, Triple, all_lanes, atomic_add, inline, view
from ..spectrum import Spectrum
from ..vector_math import FAR
from .passes import FilmPass

CHANNELS = 4
PASS_COUNT = max(FilmPass) + 1


class Total(enum.IntEnum):
    """The channels of `FilmPass.TOTALS`."""

    SAMPLES = 0
    CAMERA_WEIGHT = 1
    # The stopping rule asks only whether these two are above zero.
    ROUGH_BOUNCES = 2  # Paths whose first bounce was off a diffuse or glossy lobe.
    SPECULAR_BOUNCES = 3  # Paths whose first bounce was off a mirror or smooth glass.


class FilmBuffer(Struct):
    sums: Array[Float64]
    stride: Int32  # From one pixel's sums to the next one's.
    routes_light: bool  # It has passes that divide up Combined. See `routes.py`.
    has_colour_passes: bool
    offsets: Annotated[Array[Int32], PASS_COUNT]  # Within a pixel; -1 where the pass is off.
    rejected: Array[int]  # One count, of the values left out because they were NaN or infinite.
    x: Int32  # The part of the frame that it covers.
    y: Int32
    width: Int32
    height: Int32
    spacing: Int32  # Over 1 for a pilot, which renders only some rows and columns.
    light_groups: Int32
    color_aovs: Int32
    value_aovs: Int32
    mattes: Array[int]  # A matte's offset is into these. See `mattes.py`.
    matte_stride: Int32
    matte_ranks: Int32


@inline
def frame_position(film: FilmBuffer, pixel: int) -> tuple[int, int]:
    """The column and row in the whole frame, from its bottom left."""
    row = pixel // film.width
    return film.x + (pixel - row * film.width) * film.spacing, film.y + row * film.spacing


@inline
def has_pass(film: FilmBuffer, film_pass: int) -> bool:
    return film.offsets[film_pass] >= 0


@inline
def sums_at(film: FilmBuffer, pixel: int, film_pass: int, first: int, count: int) -> Array[Float64]:
    return view(film.sums, pixel * film.stride + film.offsets[film_pass] + first, count)


@inline
def channels_of(film: FilmBuffer, pixel: int, film_pass: int) -> Array[Float64]:
    """For a pass that has four sums."""
    return sums_at(film, pixel, film_pass, 0, CHANNELS)


@inline
def is_finite(value: Triple) -> bool:
    return all_lanes(abs(value) < FAR)


@inline
def _accepts(film: FilmBuffer, value: Triple) -> bool:
    """One NaN would spoil a pixel for good, so it is counted and left out."""
    if is_finite(value):
        return True
    atomic_add(film.rejected, 0, 1)
    return False


@inline
def add_to_item(film: FilmBuffer, pixel: int, film_pass: int, first: int, value: Triple) -> None:
    """Does nothing if the pass is off. Only the thread that has claimed the pixel may call it."""
    if has_pass(film, film_pass) and _accepts(film, value):
        channels = sums_at(film, pixel, film_pass, first, 3)
        for channel in range(3):
            channels[channel] += value[channel]


@inline
def add_to_pass(film: FilmBuffer, pixel: int, film_pass: int, value: Triple) -> None:
    add_to_item(film, pixel, film_pass, 0, value)


@inline
def add_to_channel(
    film: FilmBuffer, pixel: int, film_pass: int, channel: int, value: float
) -> None:
    if has_pass(film, film_pass) and _accepts(film, Spectrum(value)):
        sums_at(film, pixel, film_pass, channel, 1)[0] += value


@inline
def set_value(film: FilmBuffer, pixel: int, film_pass: int, value: float) -> None:
    """For a pass of one channel and one ray. Does nothing if the pass is off."""
    if has_pass(film, film_pass):
        channels_of(film, pixel, film_pass)[0] = value


@inline
def add_light(
    film: FilmBuffer, pixel: int, film_pass: int, value: Spectrum, caustic: Spectrum
) -> None:
    """Adds radiance, of which `caustic` is the part that came by way of mirrors or glass."""
    if film_pass != FilmPass.SPLATS:
        add_to_pass(film, pixel, film_pass, value)
        if film_pass == FilmPass.COMBINED:
            add_to_pass(film, pixel, FilmPass.CAUSTICS, caustic)
        elif film_pass == FilmPass.CATCHER_SHADED:
            add_to_pass(film, pixel, FilmPass.CATCHER_CAUSTICS, caustic)
    elif _accepts(film, value):  # Any thread may splat onto any pixel.
        for channel in range(3):
            atomic_add(channels_of(film, pixel, film_pass), channel, value[channel])
