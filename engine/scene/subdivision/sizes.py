"""How long the edges of a subdivided mesh should be at each place, by Cycles' measure."""

from typing import NamedTuple

import numpy as np

from ...kernels.kinds import Projection
from ..camera.description import CameraDescription, Rectangle
from ..camera.frame import angle_per_film_unit, frame_on_film
from ..vertex_normals import unit


class View(NamedTuple):
    """A camera, as far as dicing goes. A real lens counts as a pinhole."""

    from_world: np.ndarray  # (4, 4), rigid.
    frame: Rectangle | None  # At unit distance, or at any if orthographic. None for a panorama.
    pixel_size: float  # Likewise.
    is_orthographic: bool
    offscreen_scale: float

    @classmethod
    def of(
        cls, camera: CameraDescription, width_px: float, height_px: float, offscreen_scale: float
    ) -> "View":
        is_orthographic = camera.projection is Projection.ORTHOGRAPHIC
        frame = frame_on_film(camera, camera.frame_aspect or width_px / height_px)
        scale = 1.0 if is_orthographic else angle_per_film_unit(camera)
        frame = Rectangle(*(side * scale for side in frame))
        to_world = np.array(camera.to_world)
        to_world[:3, :3] = unit(to_world[:3, :3].T).T
        return cls(
            from_world=np.linalg.pinv(to_world),
            frame=frame if camera.projection < Projection.SPHERICAL else None,
            pixel_size=min(abs(frame.width) / width_px, abs(frame.height) / height_px),
            is_orthographic=is_orthographic,
            offscreen_scale=offscreen_scale,
        )

    def pixel_widths(self, points: np.ndarray) -> np.ndarray:
        """At (3, n) points in the camera's space. They grow with the distance from the view."""
        distances = np.linalg.norm(points, axis=0)
        if self.frame is None:
            return np.asarray(self.pixel_size * distances)
        left, bottom, width, height = self.frame
        x, y, depth = points[0], points[1], -points[2]
        sides = (x, left + width), (-x, -left), (y, bottom + height), (-y, -bottom)
        if self.is_orthographic:
            outside = np.maximum([-depth, *(across - edge for across, edge in sides)], 0)
            relative = np.linalg.norm(outside, axis=0) / (np.hypot(width, height) / 8**0.5)
            return np.asarray(self.pixel_size * (1 + relative * (self.offscreen_scale - 1)))
        beyond = [(across - edge * depth) / np.hypot(1, edge) for across, edge in sides]
        outside = np.max([-depth, *beyond], axis=0).clip(0)
        return np.asarray(self.pixel_size * (distances + outside * (self.offscreen_scale - 1)))


class Dicing(NamedTuple):
    edge_length: float  # In pixels if there is a view, otherwise in the mesh's own space.
    max_level: int
    view: View | None = None
    to_world: np.ndarray | None = None

    def measure(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(3, n) positions in the space where edges are measured, and the length wanted at each."""
        if self.view is None or self.to_world is None:
            return positions, np.full(positions.shape[1], self.edge_length, np.float32)
        to_camera = (self.view.from_world @ self.to_world).astype(np.float32)
        points = to_camera[:3, :3] @ positions + to_camera[:3, 3:]
        return points, self.edge_length * self.view.pixel_widths(points)
