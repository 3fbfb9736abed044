"""Joins small emitters straight to the aperture.

Out of focus, such a lamp fills a sliver of each pixel's aperture, which camera rays seldom find.
The two ways of seeing it are weighed by how many samples each puts on a unit of its surface.
"""

from ....compiler import Array, Vec3, entry, inline, view
from ...cameras import connect, pixel_footprint
from ...sampling.distributions import power_heuristic
from ...sampling.sobol import sobol
from ...scene import Scene
from ...vector_math import dot, max_component
from ..params import Bokeh

_TRIES = 16


@inline
def camera_ray_weight(scene: Scene, bokeh: Bokeh, light: int, position: Vec3, pdf: float) -> float:
    """For a camera ray that meets a light. `pdf` is of sampling that point from the eye."""
    connections = (bokeh.cdf[light + 1] - bokeh.cdf[light]) * bokeh.per_sample * pdf
    if not connections > 0:
        return 1.0
    reach = position - bokeh.eye
    rays = dot(reach, reach) / pixel_footprint(scene.camera, position) ** 2
    return power_heuristic(rays, connections)


@entry
def measure_bokeh(
    scene: Scene, region: tuple[int, int, int, int], centres: Array[Vec3], measures: Array[float]
) -> None:
    """For each point: the pixels that its blur covers in the frame, and a pixel's width there."""
    everywhere = 1 << 30
    for index in range(len(centres)):
        left, right, bottom, top, inside = everywhere, -everywhere, everywhere, -everywhere, 0
        for attempt in range(_TRIES):
            randoms = sobol(0, attempt, 0)
            joined = connect(scene.camera, scene.observer, centres[index], randoms, 550.0, 0.5)
            x, y = joined.pixel_x - region[0], joined.pixel_y - region[1]
            if max_component(joined.weight) > 0:
                left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
                inside += 0 <= x < region[2] and 0 <= y < region[3]
        pair = view(measures, 2 * index, 2)
        pair[0] = float(right - left) * float(top - bottom) if inside > 0 else 0.0
        pair[1] = pixel_footprint(scene.camera, centres[index])
