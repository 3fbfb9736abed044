"""Trial renders of a sparse grid of the picture's pixels.

All that a render learns, it learns from these, and they depend on the scene and the seed alone.
So every thread, sample range and machine learns the same.
"""

import math

import numpy as np

from ..device.cpu.device import Crew
from ..kernels.film.buffer import Layer
from ..kernels.integrator.params import Tracer
from ..kernels.integrator.stages.shade_surface import render_pixels
from ..kernels.scene import Scene
from .film import Film, catcher_layers
from .settings import Region

_PILOT_STREAM = 0x5EED


class Pilot:
    def __init__(self, scene: Scene, tracer: Tracer, crew: Crew, pixels: int) -> None:
        """It has about `pixels` of those on the tracer's film."""
        self.scene, self.crew, whole = scene, crew, tracer.film
        self.spacing = spacing = max(round(math.sqrt(whole.width * whole.height / pixels)), 1)
        x, y = (min(spacing, side) // 2 for side in (whole.width, whole.height))
        width, height = (
            len(range(*axis, spacing)) for axis in ((x, whole.width), (y, whole.height))
        )
        region = Region(whole.x + x, whole.y + y, width, height)
        self.film = Film(region, {Layer.CAUSTICS} | catcher_layers(scene), spacing)
        self.tracer = tracer.replace(
            film=self.film.packed, seed=tracer.seed ^ _PILOT_STREAM, has_surface_layers=False
        )
        self._pixels = self.film.pixels_by_tile()

    def render(self, first: int, count: int = 1) -> np.ndarray:
        """Each pixel's mean brightness over a range of samples."""
        self.film.sums[:] = 0
        self.crew.share(render_pixels, self.scene, self.tracer, self._pixels, (first, count))
        layers = {Layer.COMBINED, Layer.CATCHER_SHADED}.intersection(self.film.layers)
        return np.sum([self.brightness(layer) for layer in layers], axis=0) / count

    def brightness(self, layer: Layer) -> np.ndarray:
        # Rounded, since the last bits of the sums depend on the order in which they were added.
        return np.abs(self.film.layer(layer)[:, :3]).mean(axis=1).astype(np.float32)


def typical_brightness(brightness: np.ndarray) -> float:
    """The mean, without the lamps and fireflies."""
    return float(np.minimum(brightness, np.quantile(brightness, 0.95)).mean())
