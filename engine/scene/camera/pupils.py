"""Exit pupils on a grid over the film, each bounded tightly by a polygon.

Camera rays are aimed into the exit pupil (Kolb et al. 1995), so that the lens blocks few of them.
Blending the polygons of four nodes gives bounds that vary smoothly over the film, and that follow
blades, cat's eyes and anamorphic ovals alike.

Film points and direction sines are complex numbers, x + iy. A ray's *reach* is how near it comes
to the edges of the rims and the iris: it passes if that is under 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.cameras.lens.pupil_search import PupilRay, find_clearest, find_edges
from ...kernels.cameras.lens.tables import PUPIL_CORNERS
from .surfaces import chroma_of, trace_from_film

BLUE_CHROMA, RED_CHROMA = chroma_of([430.0, 660.0]).tolist()
SAFETY_MARGIN = 1.003
LARGEST_GROWTH = 2.0  # No corner is moved out by more than this factor.
DARK_REACH = 0.995  # A film point whose best ray has a greater reach gets next to no light.
LEAST_POINTS_A_THREAD = 64


class Pupils(NamedTuple):
    film_mm: np.ndarray  # (rows, columns).
    centre: np.ndarray  # Likewise.
    drift: np.ndarray  # Of the centre, per unit of chroma.
    outline: np.ndarray  # (rows, columns, corners), from the centre.


@dataclass(frozen=True)
class PupilFinder:
    surfaces: np.ndarray
    exit_pupil_z_mm: float  # These two are paraxial, and only start the search.
    typical_sine: float
    threads: int

    def clearest(
        self, film_mm: np.ndarray, iris_only: np.ndarray | bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each film point, the direction that is farthest from all edges, and its reach."""
        depth_mm = self.exit_pupil_z_mm
        start = -film_mm / np.copysign(np.hypot(abs(film_mm), depth_mm), depth_mm)
        searches = _searches(film_mm, start, 0.0, iris_only)
        find_clearest(self.surfaces, searches, 0.02 * self.typical_sine)
        sines = searches["sine_x"] + 1j * searches["sine_y"]
        return sines.reshape(film_mm.shape), searches["reach"].reshape(film_mm.shape)

    def lit_half_size_mm(self, limit_mm: float) -> tuple[float, float]:
        """How far light reaches along x and y, with a little to spare."""
        heights_mm = np.geomspace(limit_mm / 1000, limit_mm, 80)
        _, reach = self.clearest(np.outer([1, 1j], heights_mm))
        x_mm, y_mm = np.where(reach < 1, heights_mm, heights_mm[0]).max(axis=1).tolist()
        return 1.15 * x_mm, 1.15 * y_mm

    def axial_solid_angle(self, chroma: float = 0.0) -> float:
        """The projected solid angle through which light reaches the centre of the film."""
        origin = np.zeros(1, complex)
        outline = self.typical_sine * _compass(720)[None]
        outline *= self._edges(origin, origin, outline, chroma)
        areas = sector_areas(outline)
        if self.surfaces["obscured_radius"].any():
            # Each sector is sampled evenly by area, staggered from the next by the golden ratio.
            radii = np.sqrt((np.arange(32)[:, None] + np.arange(720) * 0.618034 % 1) / 32)
            is_obscured = trace_from_film(self.surfaces, 0j, radii * outline, chroma).is_obscured
            areas *= 1 - is_obscured.mean(axis=0)
        return float(areas.sum())

    def outlines(
        self, film_mm: np.ndarray, inside: np.ndarray, iris_only: np.ndarray | bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pupil's centre, and points of its edge from there, given a direction inside it."""
        # Each round finds the edge along the spokes, then recentres and respaces them.
        centre = inside
        outline = np.broadcast_to(self.typical_sine * _compass(16), (*film_mm.shape, 16))
        for corners in 16, 16, PUPIL_CORNERS:
            outline = outline * self._edges(film_mm, centre, outline, 0.0, iris_only)
            shift = _centroid(outline)
            centre, outline = centre + shift, _equal_sectors(outline - shift[..., None], corners)
        return centre, outline * self._edges(film_mm, centre, outline, 0.0, iris_only)

    def pupils(self, film_mm: np.ndarray, is_dispersive: bool) -> Pupils:
        centre, reach = self.clearest(film_mm)
        # Light can end abruptly within a cell, so points next to the dark keep the whole iris.
        iris_only = _with_neighbours(reach > DARK_REACH)
        if iris_only.any():
            centre[iris_only], _ = self.clearest(film_mm[iris_only], iris_only=True)
        centre, outline = self.outlines(film_mm, centre, iris_only)

        drift = np.zeros_like(centre)
        if is_dispersive:
            sparse = outline[..., ::3]
            blue = sparse * self._edges(film_mm, centre, sparse, BLUE_CHROMA, iris_only)
            drift = (_centroid(blue) - _centroid(sparse)) / BLUE_CHROMA
        growth = self._shortfall(Pupils(film_mm, centre, drift, outline))
        return Pupils(film_mm, centre, drift, outline * growth * SAFETY_MARGIN)

    def _shortfall(self, pupils: Pupils) -> np.ndarray:
        """The factor that each corner must grow by, to hold the pupil where blending is worst."""
        film_mm, centre, drift, outline = (_cell_means(part) for part in pupils)
        between = (outline + np.roll(outline, -1, -1)) / 2
        corners = self._edges(film_mm, centre + RED_CHROMA * drift, outline, RED_CHROMA)
        sides = self._edges(film_mm, centre + BLUE_CHROMA * drift, between, BLUE_CHROMA)
        needed = np.maximum(corners, np.maximum(sides, np.roll(sides, 1, -1)))
        cells = np.pad(needed, ((1, 1), (1, 1), (0, 0)))
        rows = np.maximum(cells[1:], cells[:-1])
        return np.clip(np.maximum(rows[:, 1:], rows[:, :-1]), 1.0, LARGEST_GROWTH)

    def _edges(
        self,
        film_mm: np.ndarray,
        centre: np.ndarray,
        spokes: np.ndarray,
        chroma: float = 0.0,
        iris_only: np.ndarray | bool = False,
    ) -> np.ndarray:
        """The multiple of each spoke at which the pupil ends. 1 where there is no pupil."""
        searches = _searches(film_mm, centre, chroma, iris_only)
        rows = spokes.reshape(len(searches), -1)
        x, y = (np.ascontiguousarray(part, np.float32) for part in (rows.real, rows.imag))
        scales = np.empty_like(x)

        def search(start: int, end: int) -> None:
            find_edges(self.surfaces, *(part[start:end] for part in (searches, x, y, scales)))

        with ThreadPool(self.threads) as pool:
            pool.over_range(search, len(searches), LEAST_POINTS_A_THREAD)
        return np.where(scales > 0, scales, 1.0).reshape(spokes.shape)


def _searches(
    film_mm: np.ndarray, sines: np.ndarray, chroma: float, iris_only: np.ndarray | bool
) -> np.ndarray:
    searches = PupilRay.zeros(film_mm.size)
    searches["film_x"], searches["film_y"] = film_mm.real.ravel(), film_mm.imag.ravel()
    searches["sine_x"], searches["sine_y"] = sines.real.ravel(), sines.imag.ravel()
    searches["chroma"], searches["iris_only"] = chroma, np.ravel(iris_only)
    return searches


def _compass(count: int) -> np.ndarray:
    """Evenly spaced unit directions."""
    return np.exp(2j * np.pi * np.arange(count) / count)


def _with_neighbours(marked: np.ndarray) -> np.ndarray:
    padded = np.pad(marked, 1)
    return marked | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def _cell_means(nodes: np.ndarray) -> np.ndarray:
    return (nodes[:-1, :-1] + nodes[:-1, 1:] + nodes[1:, :-1] + nodes[1:, 1:]) / 4


def sector_areas(outline: np.ndarray) -> np.ndarray:
    return np.maximum((outline.conj() * np.roll(outline, -1, -1)).imag / 2, 1e-30)


def _centroid(outline: np.ndarray) -> np.ndarray:
    areas = sector_areas(outline)
    return (areas * (outline + np.roll(outline, -1, -1))).sum(-1) / (3 * areas.sum(-1))


def _equal_sectors(outline: np.ndarray, corners: int) -> np.ndarray:
    """New corners on each polygon, between which it has equal areas."""
    polygons = outline.reshape(-1, outline.shape[-1])
    shares = np.cumsum(sector_areas(polygons), axis=-1)
    shares = np.pad(shares / shares[:, -1:], ((0, 0), (1, 0)))
    closed = np.concatenate([polygons, polygons[:, :1]], axis=-1)
    apart = 2 * np.arange(len(polygons))[:, None]  # So that one interpolation serves them all.
    wanted = apart + np.arange(corners) / corners
    resampled = np.interp(wanted.ravel(), (apart + shares).ravel(), closed.ravel())
    return resampled.reshape(*outline.shape[:-1], corners)
