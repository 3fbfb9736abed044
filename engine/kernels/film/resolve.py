"""Turns the film's sums into pictures."""

from ...compiler import Array, Float4, Vec3, entry, inline, kernel, load_lanes, where, with_lane
from ..vector_math import average, clamp
from .buffer import Film, Layer, Total, channels_of, has_layer


@inline
def _sum(film: Film, pixel: int, layer: int) -> Float4:
    return load_lanes(Float4, channels_of(film, pixel, layer), 0)


@kernel
def _combined(film: Film, pixel: int) -> Float4:
    totals, combined = _sum(film, pixel, Layer.TOTALS), _sum(film, pixel, Layer.COMBINED)
    samples, weight = totals[Total.SAMPLES], totals[Total.CAMERA_WEIGHT]
    if samples == 0:
        return Float4(0.0)
    colour, transparency = Vec3(combined), combined.w
    if has_layer(film, Layer.CATCHER_SHADED):
        shaded = _sum(film, pixel, Layer.CATCHER_SHADED)
        alone = _sum(film, pixel, Layer.CATCHER_ALONE)
        unshadowed = average(where(Vec3(alone) > 0, Vec3(shaded) / Vec3(alone), 1.0))
        behind = _sum(film, pixel, Layer.CATCHER_BEHIND)
        # As in Cycles, objects are laid over the world that the pixel sees beside them.
        uncovered = clamp(1 - alone.w / weight, 0.0, 1.0) if weight > 0 else 1.0
        colour += Vec3(behind) * (min(unshadowed, 1.0) * uncovered)
        transparency += behind.w * min(unshadowed, 1.0)
    colour *= 1 / samples
    if has_layer(film, Layer.SPLATS):
        colour += Vec3(_sum(film, pixel, Layer.SPLATS)) / max(_sum(film, 0, Layer.SPLATS).w, 1.0)
    alpha = clamp(1 - transparency / weight, 0.0, 1.0) if weight > 0 else 1.0
    return with_lane(Float4(colour), 3, alpha)


@entry
def develop(film: Film, layer: int, picture: Array[Float4], start: int, end: int) -> None:
    for pixel in range(start, end):
        if layer == Layer.COMBINED:
            picture[pixel] = _combined(film, pixel)
            continue
        # Light dims towards a lens's corners; surface properties do not.
        total = Total.SAMPLES if layer == Layer.CAUSTICS else Total.CAMERA_WEIGHT
        divisor = _sum(film, pixel, Layer.TOTALS)[total]
        picture[pixel] = _sum(film, pixel, layer) * (1 / divisor if divisor > 0 else 0.0)
