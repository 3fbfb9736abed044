"""Divides the light of Combined among the light passes and the light groups."""

from typing import Annotated

from ...compiler import Array, Int32, Struct, atomic_add, inline, noinline, where
from ..bsdf.components import Components
from ..spectrum import BLACK, Spectrum
from ..vector_math import max_component
from .buffer import FilmBuffer, add_to_item, add_to_pass, is_finite, sums_at
from .passes import MAX_LIGHT_GROUPS, FilmPass

SEVERAL_GROUPS = -1


class GroupSums(Struct):
    """Light by the group of its emitter. Group 0 holds the emitters that are in none."""

    light: Annotated[Array[Spectrum], MAX_LIGHT_GROUPS + 1]


class Route(Struct):
    """Where some light goes."""

    film_pass: Int32  # A diffuse pass stands for all three components, which share the light.
    group: Int32
    shares: Components
    group_shares: GroupSums  # For SEVERAL_GROUPS.


@inline
def clear_group_sums(film: FilmBuffer, sums: GroupSums) -> None:
    for group in range(film.light_groups + 1 if film.light_groups > 0 else 0):
        sums.light[group] = BLACK


@inline
def add_to_group_sums(film: FilmBuffer, sums: GroupSums, group: int, light: Spectrum) -> None:
    if film.light_groups > 0:
        sums.light[group] += light


@inline
def share_among_groups(film: FilmBuffer, route: Route, sums: GroupSums, total: Spectrum) -> None:
    route.group = SEVERAL_GROUPS
    for group in range(1, film.light_groups + 1):
        route.group_shares.light[group] = where(total != 0, sums.light[group] / total, 0.0)


@inline
def _add_share(
    film: FilmBuffer, pixel: int, film_pass: int, value: Spectrum, share: Spectrum
) -> None:
    if max_component(share) > 0:
        add_to_pass(film, pixel, film_pass, value * share)


@noinline
def add_by_route(
    film: FilmBuffer, pixel: int, film_pass: int, route: Route, value: Spectrum
) -> None:
    """For light that has just been added to `film_pass`. As in Cycles, a catcher's is left out."""
    if not is_finite(value):
        return
    if film_pass == FilmPass.SPLATS and 0 < route.group <= film.light_groups:
        sums = sums_at(film, pixel, FilmPass.GROUP_SPLATS, 3 * (route.group - 1), 3)
        for channel in range(3):
            atomic_add(sums, channel, value[channel])
    if film_pass != FilmPass.COMBINED:
        return

    first = route.film_pass
    if first == FilmPass.DIFFUSE_DIRECT or first == FilmPass.DIFFUSE_INDIRECT:
        _add_share(film, pixel, first, value, route.shares.diffuse)
        _add_share(film, pixel, first + 1, value, route.shares.glossy)
        _add_share(film, pixel, first + 2, value, route.shares.transmission)
    else:
        add_to_pass(film, pixel, first, value)
    if route.group == SEVERAL_GROUPS:
        for group in range(film.light_groups):
            share = route.group_shares.light[group + 1]
            add_to_item(film, pixel, FilmPass.LIGHT_GROUP, 3 * group, value * share)
    elif 0 < route.group <= film.light_groups:
        add_to_item(film, pixel, FilmPass.LIGHT_GROUP, 3 * (route.group - 1), value)
