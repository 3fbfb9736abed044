"""Learns whether the camera is in a room that the world lights through small openings."""

import numpy as np

from ...kernels.lights.escapes import Escape, measure_portals
from ...kernels.lights.portals import Portals
from ..pilot import Pilot
from .portal_fit import find_portals

_SAMPLES = 2
# If more first bounces than this share get out, they find the world well enough by themselves.
_MOST_ESCAPING = 0.25
_LEAST_WORLD_SHARE = 0.15  # Of the picture's light.
_LEAST_RAYS, _MOST_RAYS = 40, 1500  # To fit portals to.
_MOST_VARIANCE_LEFT = 0.5  # Portals are kept only if they take away the rest.


def plan_portals(pilot: Pilot) -> Portals:
    pixel_count, found, brightness = len(pilot.film.sums), [], 0.0
    for sample in range(_SAMPLES):
        escapes = Escape.zeros(pixel_count)
        pilot.params.escapes = escapes
        pixels = pilot.render(sample)
        brightness += float(np.minimum(pixels, np.quantile(pixels, 0.99)).sum())
        found.append(escapes[escapes["brightness"] > 0])
        first_bounces = (found[-1]["depth"] == 1).sum()
        if first_bounces > _MOST_ESCAPING * np.count_nonzero(pixels) + 0.1 * pixel_count:
            return Portals()
    rays = np.concatenate(found, out=Escape.zeros(sum(map(len, found))))
    if len(rays) < _LEAST_RAYS or rays["brightness"].sum() < _LEAST_WORLD_SHARE * brightness:
        return Portals()
    some = rays[:: len(rays) // _MOST_RAYS + 1]
    portals = find_portals(
        *(some[name].astype(float) for name in ("origin", "normal", "direction"))
    )
    return portals if measure_portals(portals, rays) < _MOST_VARIANCE_LEFT else Portals()
