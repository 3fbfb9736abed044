"""Judges each pixel's noise, by comparing the picture with the one that half of its samples gave.

The two differ by about the later one's error (as in Dammertz et al. 2010). Each half is a
stratified set, so the estimate sees what stratification gains, as a sum of squares would not.
"""

import enum

from ...compiler import Array, Float4, Int32, Struct, UInt8, entry, inline, sqrt
from ..spectrum import Spectrum
from ..vector_math import FAR, average, max_component, min_component
from .buffer import FilmBuffer, Total, channels_of
from .passes import FilmPass

TILE_PX = 16
_REACH_PX = 2  # One pixel's estimate is too noisy to trust, so it is judged with its neighbours.
# The largest of a neighbourhood's estimates is about this many standard errors.
_LARGEST_ESTIMATE = 2.5


class Verdict(enum.IntEnum):
    NOISY = 0
    QUIET = 1
    QUIET_BUT_FOR_ITSELF = 2  # Only its own samples are noisy: rare light has reached it.


class Review(Struct):
    """One look at the whole picture."""

    film: FilmBuffer
    picture: Array[Float4]
    earlier: Array[Float4]  # The picture at half as many samples.
    threshold: float
    white: float  # The level that is shown as white, up to 1.
    keeps_specular: bool
    errors: Array[float]  # For each pixel, as a share of what is allowed.


@inline
def _level(review: Review, pixel: int) -> float:
    return average(abs(Spectrum(review.picture[pixel])))


@inline
def _colour_change(review: Review, pixel: int) -> float:
    """The largest of any channel, so that colour noise counts as brightness noise does."""
    return max_component(abs(Spectrum(review.picture[pixel] - review.earlier[pixel])))


@inline
def _allowed_change(review: Review, pixel: int) -> float:
    """A display spends its levels about evenly on the square root of the light."""
    level = _level(review, pixel)
    return _LARGEST_ESTIMATE * review.threshold * max(level, sqrt(level * review.white), 1e-30)


@entry
def estimate_errors(review: Review, start: int, end: int) -> None:
    for pixel in range(start, end):
        of_colour = _colour_change(review, pixel) / _allowed_change(review, pixel)
        alpha_change = abs(review.picture[pixel].w - review.earlier[pixel].w)
        of_alpha = alpha_change / (_LARGEST_ESTIMATE * review.threshold)
        review.errors[pixel] = min(max(of_colour, of_alpha), FAR)


@inline
def _worst_neighbour(review: Review, x: int, y: int) -> float:
    film, worst = review.film, 0.0
    for row in range(max(y - _REACH_PX, 0), min(y + _REACH_PX + 1, film.height)):
        for column in range(max(x - _REACH_PX, 0), min(x + _REACH_PX + 1, film.width)):
            if row != y or column != x:
                worst = max(worst, review.errors[row * film.width + column])
    return worst


@inline
def _awaits_light(review: Review, pixel: int) -> bool:
    """Whether a pixel may lack light that no estimate can show, because none of it has come."""
    totals = channels_of(review.film, pixel, FilmPass.TOTALS)
    is_specular = totals[Total.SPECULAR_BOUNCES] > 0
    colour = abs(Spectrum(review.picture[pixel]))
    is_opaque_surface = is_specular or totals[Total.ROUGH_BOUNCES] > 0
    is_opaque_surface &= review.picture[pixel].w > 0
    is_unlit = is_opaque_surface and min_component(colour) == 0
    return is_unlit or (is_specular and review.keeps_specular)


@entry
def judge_pixels(review: Review, pixels: Array[Int32], verdicts: Array[UInt8]) -> None:
    for index in range(len(pixels)):
        pixel, width = pixels[index], review.film.width
        if _worst_neighbour(review, pixel % width, pixel // width) > 1:
            verdicts[index] = Verdict.NOISY
        elif review.errors[pixel] > 1:
            verdicts[index] = Verdict.QUIET_BUT_FOR_ITSELF
        else:
            verdicts[index] = Verdict.NOISY if _awaits_light(review, pixel) else Verdict.QUIET


@entry
def sum_rare_light(
    review: Review, pixels: Array[Int32], verdicts: Array[UInt8], black: float, tiles: Array[float]
) -> None:
    """Adds two sums to each tile, over the pixels with quiet neighbours: rare light, and all light.

    Whether its neighbours are quiet does not depend on a pixel's own samples. So the rare light
    that some of these pixels have found is a fair estimate of what the others still lack.
    """
    width = review.film.width
    columns = (width + TILE_PX - 1) // TILE_PX
    for index in range(len(pixels)):
        pixel = pixels[index]
        tile = pixel // width // TILE_PX * columns + pixel % width // TILE_PX
        if verdicts[index] == Verdict.QUIET_BUT_FOR_ITSELF:
            # Ordinary noise often passes its limit by a little, and hardly ever by as much again.
            beyond_noise = _colour_change(review, pixel) - 2 * _allowed_change(review, pixel)
            tiles[2 * tile] += max(beyond_noise, 0.0)
        if verdicts[index] != Verdict.NOISY:
            tiles[2 * tile + 1] += max(_level(review, pixel), black)
