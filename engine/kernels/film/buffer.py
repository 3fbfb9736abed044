"""Running sums for each pixel.

They are doubles, so the order in which samples arrive, and so the number of threads, changes
nothing that survives rounding to a float.
"""

import enum
from typing import Annotated

from ...compiler import Array, Float64, Int32, Struct, Vec3, all_lanes, atomic_add, inline, view
from ..vector_math import FAR

CHANNELS = 4


class Layer(enum.IntEnum):
    """Each holds a colour or vector, then the value named here."""

    TOTALS = 0  # In place of a colour, see `Total`.
    COMBINED = 1  # Transparency.
    CAUSTICS = 2
    ALBEDO = 3
    NORMAL = 4
    DENOISING_ALBEDO = 5
    DENOISING_NORMAL = 6
    CATCHER_SHADED = 7  # Shadow catchers among all objects.
    CATCHER_ALONE = 8  # Shadow catchers with no other objects.
    CATCHER_BEHIND = 9  # The world behind shadow catchers; its transparency.
    SPLATS = 10  # Light paths that reached the camera. The first pixel counts their passes.


class Total(enum.IntEnum):
    SAMPLES = 0
    CAMERA_WEIGHT = 1
    # The stopping rule asks only whether these two are above zero.
    ROUGH_BOUNCES = 2  # Paths whose first bounce was off a diffuse or glossy lobe.
    SPECULAR_BOUNCES = 3  # Paths whose first bounce was off a mirror or smooth glass.


LAYER_COUNT = len(Layer)


class Film(Struct):
    sums: Array[Float64]
    stride: Int32
    offsets: Annotated[Array[Int32], LAYER_COUNT]  # Within a pixel; -1 where the layer is off.
    rejected: Array[int]  # One count, of the values left out because they were NaN or infinite.
    x: Int32  # The part of the frame that it covers.
    y: Int32
    width: Int32
    height: Int32
    spacing: Int32  # Over 1 for a pilot, which renders only some rows and columns.


@inline
def has_layer(film: Film, layer: int) -> bool:
    return film.offsets[layer] >= 0


@inline
def channels_of(film: Film, pixel: int, layer: int) -> Array[Float64]:
    return view(film.sums, pixel * film.stride + film.offsets[layer], CHANNELS)


@inline
def _accepts(film: Film, value: Vec3) -> bool:
    """One NaN would spoil a pixel for good, so it is counted and left out."""
    if all_lanes(abs(value) < FAR):
        return True
    atomic_add(film.rejected, 0, 1)
    return False


@inline
def add_to_layer(film: Film, pixel: int, layer: int, value: Vec3) -> None:
    """Does nothing if the layer is off or the value is not finite."""
    if has_layer(film, layer) and _accepts(film, value):
        channels = channels_of(film, pixel, layer)
        channels[0] += value.x
        channels[1] += value.y
        channels[2] += value.z


@inline
def add_light(film: Film, pixel: int, layer: int, sample: int, value: Vec3, caustic: Vec3) -> None:
    """Adds radiance, of which `caustic` is the part that came by way of mirrors or glass."""
    if not _accepts(film, value):
        return
    if layer == Layer.SPLATS:
        for channel in range(3):
            atomic_add(channels_of(film, pixel, layer), channel, value[channel])
        return
    add_to_layer(film, pixel, layer, value)
    if layer == Layer.COMBINED:
        add_to_layer(film, pixel, Layer.CAUSTICS, caustic)
