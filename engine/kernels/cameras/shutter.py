"""When each row of the frame is exposed. Times run from 0 to 1, as all motion does."""

from ...compiler import Array, Struct, inline
from ..sampling.distributions import pick_interval

# Photons are traced at all times, and a row counts those of its own exposure. For a row that is
# exposed for an instant there would be none, so it takes them from at least this much of the time.
_SHORTEST_EXPOSURE = 1 / 32


class Shutter(Struct):
    cdf: Array[float]  # Of how far it is open, over equal steps of time. Empty if that is even.
    # A rolling shutter opens this much later for the bottom row than for the top, and exposes each
    # row for the rest of the time. It is 0 if all rows are exposed together.
    rolling_delay: float
    row_height: float  # As a fraction of the frame.


@inline
def _opens_at(shutter: Shutter, row: int, delay: float) -> float:
    return (1 - row * shutter.row_height) * delay


@inline
def _sample_curve(shutter: Shutter, u: float) -> float:
    if len(shutter.cdf) == 0:
        return u
    step, _, fraction = pick_interval(shutter.cdf, u)
    return (step + fraction) / (len(shutter.cdf) - 1)


@inline
def sample_time(shutter: Shutter, row: int, u: float) -> float:
    """For a camera ray. Rows count from the bottom of the frame."""
    delay = shutter.rolling_delay
    return _opens_at(shutter, row, delay) + _sample_curve(shutter, u) * (1 - delay)


@inline
def sample_photon_time(shutter: Shutter, u: float) -> float:
    """A photon does not know which row will see it. `photon_exposure` makes up for that."""
    return u if shutter.rolling_delay > 0 else _sample_curve(shutter, u)


@inline
def photon_exposure(shutter: Shutter, row: int, time: float) -> float:
    """Under a rolling shutter: the density of a photon's time among a row's own times."""
    duration = max(1 - shutter.rolling_delay, _SHORTEST_EXPOSURE)
    elapsed, steps = (time - _opens_at(shutter, row, 1 - duration)) / duration, len(shutter.cdf) - 1
    if not 0 <= elapsed < 1:
        return 0.0
    if steps < 0:
        return 1 / duration
    step = min(int(elapsed * steps), steps - 1)
    return (shutter.cdf[step + 1] - shutter.cdf[step]) * steps / duration
