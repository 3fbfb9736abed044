"""The diffusion profile of Christensen and Burley 2015: how far from its entry light comes out."""

from ...compiler import exp, inline, log, where
from ..spectrum import Spectrum
from ..vector_math import BELOW_ONE

REACH_WIDTHS = 16  # The profile is cut off here, as in Cycles.
_SHORT_SHARE = 0.25  # It is the sum of two exponentials, one a third as wide as the other.
_WITHIN_REACH = 0.99637901


@inline
def profile_density(widths: Spectrum, distance: float) -> Spectrum:
    """For each unit of distance."""
    wide = exp(-distance / (3 * widths))
    density = (wide + wide * wide * wide) / (4 * _WITHIN_REACH * widths)
    return where(distance < REACH_WIDTHS * widths, density, 0.0)


@inline
def sample_profile(width: float, u: float) -> float:
    """A distance. The short exponential lies within reach, to rounding."""
    u *= _WITHIN_REACH
    if u < _SHORT_SHARE:
        return -log(1 - min(u / _SHORT_SHARE, BELOW_ONE)) * width
    return -log(1 - (u - _SHORT_SHARE) / (1 - _SHORT_SHARE)) * 3 * width
