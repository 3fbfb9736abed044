"""Cryptomatte's sums: for each pixel, a few names and how much of the pixel each one covers.

A *rank* is one integer, with a name's number in its low bits and the coverage above them. So
coverage adds up exactly in any order, and sorting the integers ranks the names.
"""

from ...compiler import Array, entry, inline, view
from .buffer import FilmBuffer

NAME_BITS = 22
NAME_MASK = (1 << NAME_BITS) - 1
COVERAGE_UNIT = 2.0**-20  # Of one sample.


@inline
def ranks_of(film: FilmBuffer, pixel: int, matte: int) -> Array[int]:
    """In the order in which their names came. Those that are free are 0, and come last."""
    return view(film.mattes, pixel * film.matte_stride + film.offsets[matte], film.matte_ranks)


@inline
def nth_largest(ranks: Array[int], place: int) -> int:
    """Counted from 0."""
    if place >= len(ranks) or ranks[place] == 0:
        return 0
    for index in range(len(ranks)):
        larger = 0
        for other in range(len(ranks)):
            larger += ranks[other] > ranks[index]
        if larger == place:
            return ranks[index]
    return 0


@inline
def _add_rank(ranks: Array[int], added: int) -> None:
    """With no room, a new name takes over the least one's rank (Metwally et al. 2005).

    That never drops a name which covers more than its share, and the total stays right.
    """
    name, least = added & NAME_MASK, 0
    for index in range(len(ranks)):
        if ranks[index] & NAME_MASK == name or ranks[index] == 0:
            least = index
            break
        if ranks[index] < ranks[least]:
            least = index
    ranks[least] = (ranks[least] & ~NAME_MASK) + added


@inline
def add_coverage(film: FilmBuffer, pixel: int, matte: int, name: int, coverage: float) -> None:
    """`matte` is the `FilmPass`. Does nothing if that is off."""
    units = int(coverage * (1 / COVERAGE_UNIT) + 0.5)
    if film.offsets[matte] >= 0 and units > 0:
        _add_rank(ranks_of(film, pixel, matte), units << NAME_BITS | name)


@entry
def add_mattes(totals: Array[int], added: Array[int], ranks: int) -> None:
    """Adds one film's mattes to another's."""
    for index in range(len(added)):
        if added[index] > 0:
            _add_rank(view(totals, index - index % ranks, ranks), added[index])
