"""Turns the film's sums into pictures."""

from ...compiler import Array, Float4, entry, inline, kernel, load_lanes, where, with_lane
from ..spectrum import Spectrum
from ..vector_math import average, clamp
from .buffer import FilmBuffer, Total, channels_of, has_pass
from .passes import FilmPass


@inline
def _sum(film: FilmBuffer, pixel: int, film_pass: int) -> Float4:
    return load_lanes(Float4, channels_of(film, pixel, film_pass), 0)


@kernel
def _combined(film: FilmBuffer, pixel: int) -> Float4:
    totals, combined = _sum(film, pixel, FilmPass.TOTALS), _sum(film, pixel, FilmPass.COMBINED)
    samples, weight = totals[Total.SAMPLES], totals[Total.CAMERA_WEIGHT]
    if samples == 0:
        return Float4(0.0)
    colour, transparency = Spectrum(combined), combined.w
    if has_pass(film, FilmPass.CATCHER_SHADED):
        shaded = _sum(film, pixel, FilmPass.CATCHER_SHADED)
        alone = _sum(film, pixel, FilmPass.CATCHER_ALONE)
        unshadowed = average(where(Spectrum(alone) > 0, Spectrum(shaded) / Spectrum(alone), 1.0))
        behind = _sum(film, pixel, FilmPass.CATCHER_BEHIND)
        # As in Cycles, objects are laid over the world that the pixel sees beside them.
        uncovered = clamp(1 - alone.w / weight, 0.0, 1.0) if weight > 0 else 1.0
        colour += Spectrum(behind) * (min(unshadowed, 1.0) * uncovered)
        transparency += behind.w * min(unshadowed, 1.0)
    colour *= 1 / samples
    if has_pass(film, FilmPass.SPLATS):
        colour += Spectrum(_sum(film, pixel, FilmPass.SPLATS)) / max(
            _sum(film, 0, FilmPass.SPLATS).w, 1.0
        )
    alpha = clamp(1 - transparency / weight, 0.0, 1.0) if weight > 0 else 1.0
    return with_lane(Float4(colour), 3, alpha)


@entry
def resolve(
    film: FilmBuffer, film_pass: int, divisor: Total, picture: Array[Float4], start: int, end: int
) -> None:
    """Fills in a range of pixels. `divisor` names the total by which their sums are divided."""
    for pixel in range(start, end):
        if film_pass == FilmPass.COMBINED:
            picture[pixel] = _combined(film, pixel)
        else:
            total = _sum(film, pixel, FilmPass.TOTALS)[divisor]
            picture[pixel] = _sum(film, pixel, film_pass) * (1 / total if total > 0 else 0.0)
