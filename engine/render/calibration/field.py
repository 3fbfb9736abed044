"""The map between a camera's film and the directions that it sees, as a table."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...errors import SeidelError
from ...kernels.kinds import Projection
from ...scene.camera.frame import fisheye_film_radius
from .bundles import Bundles
from .shot import Shot

TRACED_RINGS = 128
FORMULA_RINGS = 4096
ANAMORPHIC_SPOKES = 32
SPARE = 1.02  # The table reaches this far past the picture's corners.
NEWTON_STEPS = 40
TOLERANCE_RAD = 1e-8


@dataclass(frozen=True)
class Field:
    """Every lens is symmetric about both axes, so evenly spaced spokes in one quadrant cover it.

    The table holds angle over film coordinate, for x and for y. That is constant but for
    distortion, so it interpolates well. A lens that is the same all round needs only one spoke.
    """

    lit_radii: np.ndarray  # (spokes,), where each spoke's last ring lies.
    ratios: np.ndarray  # (spokes, rings), x + iy. Rings are evenly spaced, with none at the centre.

    def reach(self, film: np.ndarray) -> np.ndarray:
        """The distance from the axis over that at which the light, or the table, ends."""
        return abs(film) / np.interp(self._spoke(film), range(len(self.lit_radii)), self.lit_radii)

    def angles(self, film: np.ndarray) -> np.ndarray:
        """Beyond the light they keep growing evenly, so that the map can always be inverted."""
        spokes, rings = self.ratios.shape
        spoke, ring = self._spoke(film), np.clip(self.reach(film) * rings - 1, 0, rings - 1)
        first, inner = spoke.astype(int), np.minimum(ring.astype(int), rings - 2)

        def along(index: np.ndarray) -> np.ndarray:
            near = self.ratios[index, inner]
            return near + (self.ratios[index, inner + 1] - near) * (ring - inner)

        ratios = along(first)
        if spokes > 1:
            ratios += (along(np.minimum(first + 1, spokes - 1)) - ratios) * (spoke - first)
        return ratios.real * film.real + 1j * ratios.imag * film.imag

    def film(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `angles` by Newton's method, and where that converged."""
        central = self.ratios[0, 0]
        film = angles.real / central.real + 1j * angles.imag / central.imag
        nudge = 1e-6 * self.lit_radii.max()
        is_open = np.ones(film.shape, bool)
        for _ in range(NEWTON_STEPS):
            guess = film[is_open]
            seen = self.angles(guess)
            miss = angles[is_open] - seen
            by_x, by_y = (self.angles(guess + step) - seen for step in (nudge, 1j * nudge))
            area = _cross(by_x, by_y)
            step = (_cross(miss, by_y) + 1j * _cross(by_x, miss)) / np.where(area, area, np.inf)
            film[is_open] = guess + nudge * step
            is_open[is_open] = abs(miss) > TOLERANCE_RAD
            if not is_open.any():
                break
        return film, ~is_open

    def _spoke(self, film: np.ndarray) -> np.ndarray:
        spokes = len(self.lit_radii)
        if spokes == 1:
            return np.zeros(film.shape)
        quarters = np.arctan2(abs(film.imag), abs(film.real)) / (np.pi / 2)
        return np.clip(quarters * spokes - 0.5, 0, spokes - 1)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.real * b.imag - a.imag * b.real


def field_of(shot: Shot) -> Field:
    """Raises `SeidelError` for a camera that neither a pinhole nor a fisheye resembles."""
    if shot.camera.spherical_stereo is not None:
        raise SeidelError(
            "With Spherical Stereo each ray starts elsewhere, so the camera has no calibration. "
            "Turn it off in the camera's Stereoscopy panel."
        )
    return _tabulated(shot.unplaced())


@lru_cache(maxsize=4)
def _tabulated(shot: Shot) -> Field:
    camera, limit = shot.camera, SPARE * shot.corner_radius
    if camera.projection is Projection.LENS and camera.lens is not None:
        bundles = Bundles(shot, camera.lens)
        spokes = _spokes(ANAMORPHIC_SPOKES if camera.lens.prescription.is_anamorphic else 1)
        lit_radii = bundles.lit_radii_mm(spokes, limit)
        film = _rings(lit_radii * spokes, TRACED_RINGS)
        angles = bundles.angles(film)
    else:
        spokes, lit_radii = _spokes(1), np.array([min(fisheye_film_radius(camera), limit)])
        film = _rings(lit_radii * spokes, FORMULA_RINGS)
        angles = _ideal_angles(shot, abs(film)) * spokes
    if not angles[:, 0].all():
        raise SeidelError("The camera's field of view is empty. Widen it in the camera's settings.")
    return Field(lit_radii, angles.real / film.real + 1j * angles.imag / film.imag)


def _spokes(count: int) -> np.ndarray:
    """None lies on an axis, where one of the two ratios would be 0 / 0."""
    return np.exp(0.5j * np.pi * (np.arange(count) + 0.5) / count)


def _rings(ends: np.ndarray, count: int) -> np.ndarray:
    if not ends.all():
        raise SeidelError("No light reaches the film. Check the lens, or the field of view.")
    return ends[:, None] * np.arange(1, count + 1) / count


def _ideal_angles(shot: Shot, radii: np.ndarray) -> np.ndarray:
    match shot.camera.projection:
        case Projection.PERSPECTIVE:
            return np.arctan(radii)
        case Projection.FISHEYE_EQUIDISTANT:
            return radii
        case Projection.FISHEYE_EQUISOLID:
            return 2 * np.arcsin(np.minimum(radii, 1.0))
        case Projection.FISHEYE_LENS_POLYNOMIAL:
            return -np.polynomial.polynomial.polyval(radii, shot.camera.panorama.polynomial)
    name = shot.camera.projection.name.replace("_", " ").title()
    raise SeidelError(
        f"The {name} projection has no calibration and no ST-maps. "
        "Use a perspective camera, a fisheye panorama or a real lens."
    )
