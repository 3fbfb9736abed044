"""Turns the film's sums into pictures."""

from ...compiler import Array, Float4, entry, inline, kernel, load_lanes, view, where, with_lane
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import average, clamp, lerp3, min_component
from .buffer import FilmBuffer, Total, channels_of, has_pass, sums_at
from .mattes import COVERAGE_UNIT, NAME_BITS, NAME_MASK, nth_largest, ranks_of
from .passes import FilmPass


@inline
def _sum(film: FilmBuffer, pixel: int, film_pass: int) -> Float4:
    return load_lanes(Float4, channels_of(film, pixel, film_pass), 0)


@inline
def _over_bare_catcher(film: FilmBuffer, pixel: int, light: Spectrum, unlit: float) -> Spectrum:
    """Light on a shadow catcher, as a factor on what that has by itself."""
    alone = Spectrum(_sum(film, pixel, FilmPass.CATCHER_ALONE))
    return where(alone > 0, light / alone, unlit)


@inline
def _approximate_catcher(film: FilmBuffer, pixel: int, weight: float) -> tuple[Spectrum, float]:
    """What shadow catchers add to the sums of Combined's colour and transparency.

    Shadows are grey, as in Cycles, and caustics keep their colour. Alpha cannot hold colour or
    brighten, so on a transparent film that part is light, which is exact on a white page.
    """
    behind = _sum(film, pixel, FilmPass.CATCHER_BEHIND)
    shaded = Spectrum(_sum(film, pixel, FilmPass.CATCHER_SHADED))
    caustic = load_lanes(Spectrum, sums_at(film, pixel, FilmPass.CATCHER_CAUSTICS, 0, 3), 0)
    factor = min(average(_over_bare_catcher(film, pixel, shaded - caustic, 1.0)), 1.0) * WHITE
    factor += _over_bare_catcher(film, pixel, caustic, 0.0)
    clear = min(min_component(factor), 1.0)
    # As in Cycles, objects are laid over the world that the pixel sees beside them.
    hidden = _sum(film, pixel, FilmPass.CATCHER_ALONE).w
    uncovered = clamp(1 - hidden / weight, 0.0, 1.0) if weight > 0 else 1.0
    return Spectrum(behind) * factor * uncovered + (factor - clear) * behind.w, behind.w * clear


@kernel
def _combined(film: FilmBuffer, pixel: int) -> Float4:
    totals, combined = _sum(film, pixel, FilmPass.TOTALS), _sum(film, pixel, FilmPass.COMBINED)
    samples, weight = totals[Total.SAMPLES], totals[Total.CAMERA_WEIGHT]
    if samples == 0:
        return Float4(0.0)
    colour, transparency = Spectrum(combined), combined.w
    if has_pass(film, FilmPass.CATCHER_SHADED):
        caught, clear = BLACK, _sum(film, pixel, FilmPass.CATCHER_BEHIND).w
        if not has_pass(film, FilmPass.SHADOW_CATCHER):
            caught, clear = _approximate_catcher(film, pixel, weight)
        colour, transparency = colour + caught, transparency + clear
    colour *= 1 / samples
    if has_pass(film, FilmPass.SPLATS):
        colour += Spectrum(_sum(film, pixel, FilmPass.SPLATS)) / max(
            _sum(film, 0, FilmPass.SPLATS).w, 1.0
        )
    alpha = clamp(1 - transparency / weight, 0.0, 1.0) if weight > 0 else 1.0
    return with_lane(Float4(colour), 3, alpha)


@inline
def _shadow_catcher(film: FilmBuffer, pixel: int) -> Spectrum:
    """As in Cycles, it fades to white where the film shows at a catcher's edge."""
    weight = _sum(film, pixel, FilmPass.TOTALS)[Total.CAMERA_WEIGHT]
    if not (has_pass(film, FilmPass.CATCHER_SHADED) and weight > 0):
        return WHITE
    shaded = Spectrum(_sum(film, pixel, FilmPass.CATCHER_SHADED))
    clear = clamp(_sum(film, pixel, FilmPass.COMBINED).w / weight, 0.0, 1.0)
    return lerp3(_over_bare_catcher(film, pixel, shaded, 1.0), WHITE, clear)


@entry
def resolve(film: FilmBuffer, film_pass: int, first_pixel: int, values: Array[Float4]) -> None:
    """Fills in a run of pixels of Combined or of the Shadow Catcher pass."""
    for index in range(len(values)):
        if film_pass == FilmPass.COMBINED:
            values[index] = _combined(film, first_pixel + index)
        else:
            values[index] = Float4(_shadow_catcher(film, first_pixel + index))


@entry
def resolve_mean(
    film: FilmBuffer,
    offset: int,
    channels: int,
    divisor: Total,
    first_pixel: int,
    means: Array[float],
) -> None:
    """Likewise for the sums from `offset` on. `divisor` names the total that divides them."""
    for index in range(len(means) // channels):
        total = _sum(film, first_pixel + index, FilmPass.TOTALS)[divisor]
        sums = view(film.sums, (first_pixel + index) * film.stride + offset, channels)
        scale = 1 / total if total > 0 else 0.0
        for channel in range(channels):
            means[index * channels + channel] = float(sums[channel]) * scale


@entry
def resolve_matte(
    film: FilmBuffer,
    matte: int,
    pair: int,
    ids: Array[float],
    first_pixel: int,
    values: Array[Float4],
) -> None:
    """Likewise for a pair of ranks, each an id and its coverage. `ids` has one for each name."""
    for index in range(len(values)):
        ranks, value = ranks_of(film, first_pixel + index, matte), Float4(0.0)
        weight = _sum(film, first_pixel + index, FilmPass.TOTALS)[Total.CAMERA_WEIGHT]
        for half in range(2):
            rank = nth_largest(ranks, 2 * pair + half)
            if rank > 0:
                coverage = float(rank >> NAME_BITS) * COVERAGE_UNIT / weight
                value = with_lane(value, 2 * half, ids[rank & NAME_MASK])
                value = with_lane(value, 2 * half + 1, coverage)
        values[index] = value
