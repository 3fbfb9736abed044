"""Everything that the LENS camera's kernels read."""

import math
from functools import lru_cache

import numpy as np

from ...kernels.cameras.aperture import Aperture
from ...kernels.cameras.lens.tables import FIELD_STEPS, Lens, PupilNode
from ...optics.errors import LensError
from ...optics.paraxial import first_order
from ...optics.prescription import Prescription
from .description import RealLens, Rectangle
from .fringe import fit_fringe
from .pupils import BLUE_CHROMA, RED_CHROMA, PupilFinder, Pupils
from .surfaces import Iris, surface_table, trace_from_film

CELLS_ACROSS_FRAME = 44  # Along the diagonal of the frame, or of the lit film if that is smaller.
MOST_CELLS = 48
FEWEST_CELLS_ACROSS = 12
SURFACE_BUDGET = 20  # A lens that costs more than this many spheres gets fewer cells.
ASPHERE_COST = 5  # In spherical surfaces.
PINHOLE_F_NUMBER = 128.0  # A smaller stop is no sharper, and too small to aim at. It only darkens.


@lru_cache(maxsize=8)
def build_lens(
    lens: RealLens,
    blades: int,
    rotation_rad: float,
    image_mm: Rectangle,
    frame_diagonal_mm: float,
    threads: int,
) -> Lens:
    """`image_mm` is the upright part of the film that rays will start from."""
    prescription = lens.prescription
    figures = first_order(prescription)
    if not 0.0 < lens.film_distance_mm < math.inf:
        raise LensError("The film must lie behind the lens. Set a film distance above 0.")
    iris = Iris(figures.stop_radius_mm(min(lens.f_number, PINHOLE_F_NUMBER)), blades, rotation_rad)
    finder = pupil_finder(prescription, lens.film_distance_mm, iris, threads)

    # The grid covers the image, which is upside down on the film, as far as light reaches.
    low = -np.array([image_mm.left + image_mm.width, image_mm.bottom + image_mm.height])
    high = -np.array([image_mm.left, image_mm.bottom])
    lit = np.array(finder.lit_half_size_mm(max(*abs(low), *abs(high), frame_diagonal_mm / 2)))
    cell_mm = min(frame_diagonal_mm, 2 * math.hypot(*lit)) / _cells_across(prescription)
    low = np.clip(low, -lit, lit)
    high = np.maximum(np.clip(high, -lit, lit), low + 1e-3 * cell_mm)
    cells = np.minimum(np.ceil((high - low) / cell_mm), MOST_CELLS).astype(int)
    xs, ys = (np.linspace(low[axis], high[axis], cells[axis] + 1) for axis in (0, 1))
    pupils = finder.pupils(xs + 1j * ys[:, None], prescription.is_dispersive)

    nodes = _pupil_nodes(pupils)
    inward = surface_table(prescription, lens.film_distance_mm, iris, towards_film=True)
    if prescription.is_dispersive:
        fringe = fit_fringe(pupils, finder.surfaces, inward)
        nodes["fringe"] = fringe.reshape(nodes["fringe"].shape)
    to_grid = cells / (high - low)
    front_mm = lens.film_distance_mm + prescription.length_mm
    return Lens(
        surfaces=finder.surfaces,
        stop_index=len(prescription.surfaces) - 1 - prescription.stop_index,
        is_dispersive=prescription.is_dispersive,
        pupils=nodes,
        columns=len(xs),
        rows=len(ys),
        film_to_grid=(*to_grid, *(-low * to_grid)),
        exposure=_exposure(lens, finder),
        units_per_mm=1 / lens.millimetres_per_unit,
        inward_surfaces=inward,
        iris=Aperture(
            radius_x=iris.radius_mm,
            radius_y=iris.radius_mm,
            blades=blades,
            rotation_turns=rotation_rad / math.tau,
        ),
        iris_area=iris.area_mm2,
        focal_length=figures.focal_length_mm,
        front_z=front_mm,
        entrance_pupil_radius=finder.typical_sine * figures.focal_length_mm,
        entrance_pupil_z=_entrance_pupil_z_mm(finder, lit[0]),
    )


def pupil_finder(
    prescription: Prescription, film_distance_mm: float, iris: Iris, threads: int = 1
) -> PupilFinder:
    figures = first_order(prescription)
    opening = iris.radius_mm / figures.widest_stop_radius_mm
    return PupilFinder(
        surfaces=surface_table(prescription, film_distance_mm, iris),
        exit_pupil_z_mm=(film_distance_mm - figures.exit_pupil_mm) or 1e-6,
        typical_sine=min(0.5 * opening / figures.f_number, 0.9),
        threads=threads,
    )


def _cells_across(prescription: Prescription) -> float:
    """A lens that is slow to trace gets a coarser grid, so that any is ready as quickly."""
    cost = sum(ASPHERE_COST if any(row.aspheric) else 1 for row in prescription.surfaces)
    return max(CELLS_ACROSS_FRAME * min(SURFACE_BUDGET / cost, 1.0) ** 0.5, FEWEST_CELLS_ACROSS)


def _exposure(lens: RealLens, finder: PupilFinder) -> np.ndarray:
    """`Lens.exposure`: a gain, quadratic in chroma, that makes the film's centre neutral."""
    chromas = [0.0, BLUE_CHROMA, RED_CHROMA]
    solid_angles = np.array([finder.axial_solid_angle(chroma) for chroma in chromas])
    if solid_angles.min() <= 0.0:
        raise LensError("The stop is hidden behind the lens's central obstruction. Open it wider.")
    exposure = np.polynomial.polynomial.polyfit(chromas, 1 / solid_angles, 2)
    if lens.auto_exposure:
        return exposure
    figures = first_order(lens.prescription)
    wide_open = Iris(figures.widest_stop_radius_mm)
    standard = pupil_finder(lens.prescription, figures.infinity_film_distance_mm, wide_open)
    dimming = (PINHOLE_F_NUMBER / max(lens.f_number, PINHOLE_F_NUMBER)) ** 2
    return exposure * dimming * solid_angles[0] / standard.axial_solid_angle()


def _pupil_nodes(pupils: Pupils) -> np.ndarray:
    nodes = PupilNode.zeros(pupils.centre.size)
    centres = np.stack([pupils.centre, pupils.drift], axis=-1).astype(np.complex64)
    closed = np.concatenate([pupils.outline, pupils.outline[..., :2]], axis=-1).astype(np.complex64)
    nodes["centre"] = centres.view(np.float32).reshape(len(nodes), -1)
    nodes["outline"] = closed.view(np.float32).reshape(len(nodes), -1)
    return nodes


def _entrance_pupil_z_mm(finder: PupilFinder, lit_mm: float) -> np.ndarray:
    """Where chief rays cross the axis, at even steps of their angle to it."""
    film_mm = np.linspace(lit_mm / 8, lit_mm, 48, dtype=complex)
    sines, _ = finder.clearest(film_mm, iris_only=True)
    rays = trace_from_film(finder.surfaces, film_mm, sines)
    (x_mm, _, z_mm), (aside, _, ahead) = rays.position.T, rays.direction.T
    angles = np.arctan2(abs(aside), ahead)
    count = 1 + np.cumprod(np.diff(angles) > 0).sum()
    crossings_mm = (z_mm - x_mm * ahead / np.where(aside == 0, 1e-6, aside))[:count]
    return np.interp(np.linspace(0.0, np.pi, FIELD_STEPS + 1), angles[:count], crossings_mm)
