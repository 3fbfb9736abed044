"""Estimates each pixel's error from how far half of its samples are from all (Dammertz 2010)."""

from .backend import Array, Int32, entry, sqrt
from .film import Film, Layer, Total, channels_of, has_layer
from .vector_math import FAR

_REACH_PX = 2  # One pixel's estimate is too noisy to trust, so it is judged with its neighbours.


@entry
def estimate_errors(
    film: Film, keeps_specular: bool, errors: Array[float], start: int, end: int
) -> None:
    for pixel in range(start, end):
        totals, colour = (
            channels_of(film, pixel, Layer.TOTALS),
            channels_of(film, pixel, Layer.COMBINED),
        )
        whole = colour[0] + colour[1] + colour[2]
        if has_layer(film, Layer.CATCHER_SHADED):
            colour = channels_of(film, pixel, Layer.CATCHER_SHADED)
            whole += colour[0] + colour[1] + colour[2]
        samples = max(totals[Total.SAMPLES], 1.0)
        level = abs(whole) / samples
        difference = abs(whole - 2 * totals[Total.EVEN_BRIGHTNESS]) / samples
        errors[pixel] = difference / (1e-4 + max(level, sqrt(level)))
        if keeps_specular and totals[Total.SPECULAR_HITS] > 0:
            errors[pixel] = FAR


@entry
def keep_unconverged(
    film: Film, errors: Array[float], limit: float, pixels: Array[Int32], is_kept: Array[bool]
) -> None:
    for index in range(len(pixels)):
        x, y, worst = pixels[index] % film.width, pixels[index] // film.width, 0.0
        for row in range(max(y - _REACH_PX, 0), min(y + _REACH_PX + 1, film.height)):
            for column in range(max(x - _REACH_PX, 0), min(x + _REACH_PX + 1, film.width)):
                worst = max(worst, errors[row * film.width + column])
        is_kept[index] = worst > limit
