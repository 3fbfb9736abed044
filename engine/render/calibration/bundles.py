"""Where a film point looks through a real lens: at the centroid of all the rays that reach it.

The chief ray alone would be off by a good part of the blur, since coma and vignetting make a
point's image lopsided.
"""

import math

import numpy as np

from ...kernels.sampling.wavelengths import LONGEST_NM, SHORTEST_NM
from ...optics.errors import LensError
from ...optics.paraxial import first_order
from ...scene.camera.description import RealLens
from ...scene.camera.lens import PINHOLE_F_NUMBER, pupil_finder
from ...scene.camera.pupils import DARK_REACH, sector_areas
from ...scene.camera.surfaces import Iris, TracedRays, chroma_of, trace_from_film
from ...scene.observer import XYZ_TO_REC709, build_observer
from .shot import Shot

RINGS = 3  # Gaussian quadrature needs few, unless an obstruction cuts a hole in the pupil.
RINGS_WITH_OBSTRUCTION = 32
# A lens that sees farther from its axis than this is taken to look at a sphere, not at a plane.
WIDEST_FLAT_FIELD_RAD = math.radians(70.0)
FARTHEST_MM = 1e9


def _luminance_wavelengths_nm() -> np.ndarray:
    """The mean wavelength of a render's luminance, plus and minus its standard deviation.

    These two average any fringe that is up to quadratic in the wavelength as the whole curve does.
    """
    luminance = np.array(build_observer(np.eye(3)).curves)[:, :3] @ np.linalg.inv(XYZ_TO_REC709)[1]
    wavelengths_nm = np.linspace(SHORTEST_NM, LONGEST_NM, len(luminance))
    spread_nm = np.sqrt(np.cov(wavelengths_nm, aweights=luminance, bias=True))
    return np.average(wavelengths_nm, weights=luminance) + spread_nm * np.array([-1, 1])


class Bundles:
    def __init__(self, shot: Shot, lens: RealLens) -> None:
        if not 0.0 < lens.film_distance_mm < math.inf:
            raise LensError("The film must lie behind the lens. Set a film distance above 0.")
        figures = first_order(lens.prescription)
        radius_mm = figures.stop_radius_mm(min(lens.f_number, PINHOLE_F_NUMBER))
        # A round stop of the blades' area keeps the lens's symmetry.
        iris = Iris(math.sqrt(Iris(radius_mm, shot.camera.blades).area_mm2 / math.pi))
        self._finder = pupil_finder(lens.prescription, lens.film_distance_mm, iris)
        self._pupil_mm = shot.entrance_pupil_mm
        self._subject_mm = min(shot.focus_distance_mm, FARTHEST_MM) - self._pupil_mm

    def lit_radii_mm(self, spokes: np.ndarray, limit_mm: float) -> np.ndarray:
        """How far light reaches along each unit direction on the film, up to a limit."""
        lit_mm, step_mm, steps = np.zeros(len(spokes)), limit_mm, 16
        for _ in range(3):
            step_mm /= steps
            radii_mm = lit_mm[:, None] + step_mm * np.arange(1, steps + 1)
            _, reach = self._finder.clearest(radii_mm * spokes[:, None])
            lit_mm += step_mm * np.cumprod(reach < DARK_REACH, axis=1).sum(axis=1)
        return np.minimum(lit_mm, limit_mm)

    def angles(self, film_mm: np.ndarray) -> np.ndarray:
        """The angle vectors, from the entrance pupil, of what lit film points see in focus."""
        rays, weights = self._trace(-film_mm)  # The lens turns its image upside down.
        totals = weights.sum(axis=-1)
        if not totals.all():
            raise LensError("Too little light gets through the lens. Open its stop wider.")
        is_clear = (weights > 0)[..., None]
        origins = np.where(is_clear, rays.position - np.array([0, 0, self._pupil_mm]), 0.0)
        directions = np.where(is_clear, rays.direction.astype(np.float64), (0.0, 0.0, 1.0))
        if directions[..., 2].min() > math.cos(WIDEST_FLAT_FIELD_RAD):
            lengths = (self._subject_mm - origins[..., 2]) / directions[..., 2]
        else:
            along = (origins * directions).sum(axis=-1)
            aside_squared = (origins**2).sum(axis=-1) - along**2
            lengths = np.sqrt(np.maximum(self._subject_mm**2 - aside_squared, 0.0)) - along
        x, y, z = np.moveaxis(origins + directions * lengths[..., None], -1, 0)
        angles = np.arctan2(np.hypot(x, y), z) * np.exp(1j * np.arctan2(y, x))
        return (angles * weights).sum(axis=-1) / totals

    def _trace(self, film_mm: np.ndarray) -> tuple[TracedRays, np.ndarray]:
        """Each film point's rays along a new axis, and the solid angles that they stand for."""
        surfaces = self._finder.surfaces
        centre, outline = self._finder.outlines(film_mm, self._finder.clearest(film_mm)[0])
        rings = RINGS_WITH_OBSTRUCTION if surfaces["obscured_radius"].any() else RINGS
        nodes, ring_weights = np.polynomial.legendre.leggauss(rings)
        radii = np.sqrt((nodes + 1) / 2)  # The nodes are placed by area.
        sines = centre[..., None, None] + outline[..., None, :] * radii[:, None]
        areas = sector_areas(outline)
        weights = (areas + np.roll(areas, 1, -1))[..., None, :] * ring_weights[:, None]

        chromas = chroma_of(_luminance_wavelengths_nm())
        sines, weights = (
            np.tile(each.reshape(*film_mm.shape, -1), len(chromas)) for each in (sines, weights)
        )
        chromas = np.repeat(chromas, rings * outline.shape[-1])
        rays = trace_from_film(surfaces, film_mm[..., None], sines, chromas)
        return rays, weights * (rays.is_traced & ~rays.is_obscured)
