"""A camera together with the picture that it takes."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...kernels.kinds import Projection
from ...optics.paraxial import first_order
from ...scene.camera.description import CameraDescription, Rectangle
from ...scene.camera.frame import frame_on_film
from ...scene.camera.motion import without_scale

# From Blender's camera space, which has y up and looks along -z.
TO_OPENCV_AXES = np.diag([1.0, -1.0, -1.0, 1.0])
TO_OPENEXR_AXES = np.diag([1.0, 1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Shot:
    """Pixels count as in OpenCV: y runs down, from 0 in the middle of the top left pixel."""

    camera: CameraDescription
    width: int
    height: int
    pixel_aspect: float = 1.0  # A pixel's width over its height, as it is displayed.
    focus_distance_mm: float = math.inf  # From the film.

    @property
    def frame(self) -> Rectangle:
        """The whole frame on the film, in the projection's own unit."""
        return frame_on_film(self.camera, self.camera.frame_aspect or self.width / self.height)

    @property
    def picture(self) -> Rectangle:
        """The part of the frame that the pixels cover."""
        return self.frame.part(self.camera.window)

    @property
    def pixels_per_film_unit(self) -> tuple[float, float]:
        return self.width / self.picture.width, self.height / self.picture.height

    @property
    def principal_point(self) -> complex:
        """The pixel on the axis."""
        return complex(self.pixels_at(np.array(0j)))

    @property
    def corner_radius(self) -> float:
        """How far from the axis the picture reaches on the film."""
        return float(abs(self.film_at(self.grid(2, 2, margin_px=0.5))).max())

    @property
    def entrance_pupil_mm(self) -> float:
        """In front of the film. An anamorphic lens has one for each section: this lies between."""
        lens = self.camera.lens
        if lens is None or self.camera.projection is not Projection.LENS:
            return 0.0
        design = lens.prescription
        behind_front_mm = [first_order(design, each).entrance_pupil_mm for each in design.sections]
        return lens.film_distance_mm + design.length_mm - float(np.mean(behind_front_mm))

    @property
    def pupil_to_world(self) -> np.ndarray:
        """The camera's matrix without its scale, moved forward to the entrance pupil."""
        matrix = np.vstack([without_scale(self.camera.to_world), (0, 0, 0, 1)])
        if lens := self.camera.lens:
            matrix[:, 3] -= matrix[:, 2] * self.entrance_pupil_mm / lens.millimetres_per_unit
        return matrix

    def unplaced(self) -> Self:
        """The same wherever the camera stands, so that it can be the key of a cache."""
        return replace(self, camera=replace(self.camera, to_world=np.eye(4), motion=()))

    def grid(self, columns: int, rows: int, margin_px: float = 0.0) -> np.ndarray:
        """Evenly spaced points, from the first pixel's centre to the last's, plus a margin."""
        xs = np.linspace(-margin_px, self.width - 1 + margin_px, columns)
        ys = np.linspace(-margin_px, self.height - 1 + margin_px, rows)
        return xs + 1j * ys[:, None]

    def film_at(self, pixels: np.ndarray) -> np.ndarray:
        left, bottom, width, height = self.picture
        across, up = self.fractions_of(pixels)
        return left + across * width + 1j * (bottom + up * height)

    def pixels_at(self, film: np.ndarray) -> np.ndarray:
        left, bottom, width, height = self.picture
        across, down = (film.real - left) / width, 1 - (film.imag - bottom) / height
        return across * self.width - 0.5 + 1j * (down * self.height - 0.5)

    def fractions_of(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From 0 at the picture's left and bottom edges to 1 at its right and top."""
        return (pixels.real + 0.5) / self.width, 1 - (pixels.imag + 0.5) / self.height
