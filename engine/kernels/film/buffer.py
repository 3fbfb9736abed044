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
    offsets: Annotated[Array[Int32], PASS_COUNT]  # Within a pixel; -1 where the pass is off.
    rejected: Array[int]  # One count, of the values left out because they were NaN or infinite.
    x: Int32  # The part of the frame that it covers.
    y: Int32
    width: Int32
    height: Int32
    spacing: Int32  # Over 1 for a pilot, which renders only some rows and columns.


@inline
def frame_position(film: FilmBuffer, pixel: int) -> tuple[int, int]:
    """The column and row in the whole frame, from its bottom left."""
    row = pixel // film.width
    return film.x + (pixel - row * film.width) * film.spacing, film.y + row * film.spacing


@inline
def has_pass(film: FilmBuffer, film_pass: int) -> bool:
    return film.offsets[film_pass] >= 0


@inline
def channels_of(film: FilmBuffer, pixel: int, film_pass: int) -> Array[Float64]:
    return view(film.sums, pixel * film.stride + film.offsets[film_pass], CHANNELS)


@inline
def _accepts(film: FilmBuffer, value: Triple) -> bool:
    """One NaN would spoil a pixel for good, so it is counted and left out."""
    if all_lanes(abs(value) < FAR):
        return True
    atomic_add(film.rejected, 0, 1)
    return False


@inline
def add_to_pass(film: FilmBuffer, pixel: int, film_pass: int, value: Triple) -> None:
    """Does nothing if the pass is off. Only the thread that has claimed the pixel may call it."""
    if has_pass(film, film_pass) and _accepts(film, value):
        channels = channels_of(film, pixel, film_pass)
        for channel in range(3):
            channels[channel] += value[channel]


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
    elif _accepts(film, value):  # Any thread may splat onto any pixel.
        for channel in range(3):
            atomic_add(channels_of(film, pixel, film_pass), channel, value[channel])
