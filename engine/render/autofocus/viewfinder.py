"""Small renders of one part of the frame."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...kernels.film.passes import FilmPass
from ...kernels.kinds import Integrator
from ...scene.build import BuiltScene
from ...scene.camera.description import CameraDescription, Rectangle
from ..job import RenderJob
from ..settings import RenderSettings

# Pixels and samples a pixel, from the quickest picture to the least noisy.
QUALITIES = ((1600, 8), (400, 64), (144, 512))
FEWEST_PIXELS_A_SIDE = 8
MAX_DEPTH = 8
FILTER_WIDTH_PX = 1.0
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


@dataclass(frozen=True)
class Viewfinder:
    built: BuiltScene
    render: RenderSettings  # The user's: for the threads, the depth and the frame's shape.
    window: Rectangle
    pixels: int = QUALITIES[0][0]
    samples: int = QUALITIES[0][1]

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, which do not depend on the render's resolution."""
        aspect = self.window.width * self.render.width / (self.window.height * self.render.height)
        most = self.pixels // FEWEST_PIXELS_A_SIDE
        width = min(max(round(math.sqrt(self.pixels * aspect)), FEWEST_PIXELS_A_SIDE), most)
        return width, self.pixels // width

    @property
    def pixel_width(self) -> float:
        """In frame widths."""
        return self.window.width / self.size[0]

    @property
    def is_quickest(self) -> bool:
        return self.samples == QUALITIES[0][1]

    def closer(self, x: float, y: float) -> "Viewfinder":
        """Half as wide and high, as near as it can be centred on those fractions of this window."""
        left, bottom = (min(max(centre - 0.25, 0.0), 0.5) for centre in (x, y))
        return replace(self, window=self.window.part(Rectangle(left, bottom, 0.5, 0.5)))

    def ever_cleaner(self) -> list["Viewfinder"]:
        """This one, and then those that trade pixels for samples, for noisy light."""
        cleaner = (replace(self, pixels=pixels, samples=samples) for pixels, samples in QUALITIES)
        return [finder for finder in cleaner if finder.samples >= self.samples]

    def luminance(self, camera: CameraDescription, seed: int) -> np.ndarray:
        with self._job(camera, seed) as job:
            while not job.is_finished:
                job.step()
            return job.read(FilmPass.COMBINED)[..., :3] @ LUMINANCE

    def chief_rays(self, camera: CameraDescription, *passes: FilmPass) -> list[np.ndarray]:
        with self._job(camera, 0, frozenset(passes)) as job:
            return [job.read(kind).squeeze().astype(np.float64) for kind in passes]

    def _job(
        self, camera: CameraDescription, seed: int, passes: frozenset[FilmPass] = frozenset()
    ) -> RenderJob:
        settings = RenderSettings(
            *self.size,
            samples=self.samples,
            seed=seed,
            max_depth=min(self.render.max_depth, MAX_DEPTH),
            integrator=Integrator.PATH,
            filter_width_px=FILTER_WIDTH_PX,
            passes=passes,
            threads=self.render.threads,
        )
        return RenderJob(replace(self.built, camera=replace(camera, window=self.window)), settings)
