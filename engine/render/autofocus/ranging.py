"""The distance of a zone's subject, from rays followed through mirrors and glass."""

from typing import NamedTuple

import numpy as np

from ...kernels.film.passes import FilmPass
from ...kernels.integrator.stages.follow_chief import NOTHING_HIT
from .mounts import Mount
from .viewfinder import Viewfinder

CENTRE_WEIGHTING = 0.4  # The spread of a Gaussian, over half the zone's size.
GAP = 1.08  # Distances this far apart, with none between them, are of different things.
LEAST_SHARE = 0.15  # A thing in front with less of the zone's weight than this is ignored.


class Subject(NamedTuple):
    distance: float
    is_seen_directly: bool  # If not, a curved mirror or glass may have moved its image.
    x: float  # Where in the zone it is, as fractions.
    y: float


def find_subject(mount: Mount, finder: Viewfinder) -> Subject | None:
    """The nearest thing that fills a fair part of the zone, the middle counting most."""
    # Focused far away a real lens is shortest, and cannot have passed through its subject.
    camera = mount.trial(mount.farthest, mount.farthest, 1.0)
    origins, directions, direct, apparent = finder.chief_rays(
        camera, FilmPass.RAY_ORIGIN, FilmPass.RAY_DIRECTION, FilmPass.RANGE, FilmPass.APPARENT_RANGE
    )
    is_hit = apparent < NOTHING_HIT / 2
    if not is_hit.any():
        return None
    ys, xs = np.meshgrid(*((np.arange(n) + 0.5) / n for n in is_hit.shape), indexing="ij")
    distances = mount.depths(origins, directions, apparent)[is_hit]
    order = distances.argsort()
    distances, xs, ys = distances[order], xs[is_hit][order], ys[is_hit][order]
    weights = np.exp(-2 * ((xs - 0.5) ** 2 + (ys - 0.5) ** 2) / CENTRE_WEIGHTING**2)

    things = np.cumsum(np.append(False, distances[1:] > GAP * distances[:-1]))
    shares = np.bincount(things, weights) / weights.sum()
    weights *= things == np.argmax(shares >= min(LEAST_SHARE, shares.max()))
    median = np.searchsorted(np.cumsum(weights), weights.sum() / 2)
    return Subject(
        distance=float(distances[median]),
        is_seen_directly=bool(np.isclose(apparent, direct, rtol=1e-3)[is_hit][order][median]),
        x=float(np.average(xs, weights=weights)),
        y=float(np.average(ys, weights=weights)),
    )
