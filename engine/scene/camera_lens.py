"""Everything that the LENS camera's kernels read."""

import math
from functools import lru_cache

import numpy as np

from ..kernels.cameras.lens_tables import FIELD_STEPS, Lens, PupilNode
from ..optics.errors import LensError
from ..optics.paraxial import first_order
from ..optics.prescription import Prescription
from .camera import RealLens, Rectangle
from .camera_fringe import fit_fringe
from .camera_pupils import PupilFinder, Pupils
from .camera_surfaces import Iris, surface_table, trace_from_film

CELLS_ACROSS_FRAME = 36  # Along the diagonal of the frame, or of the lit film if that is smaller.
MOST_CELLS = 40


@lru_cache(maxsize=8)
def build_lens(
    lens: RealLens, blades: int, rotation_rad: float, image_mm: Rectangle, frame_diagonal_mm: float
) -> Lens:
    """`image_mm` is the upright part of the film that rays will start from."""
    prescription = lens.prescription
    figures = first_order(prescription)
    if not 0.0 < lens.film_distance_mm < math.inf:
        raise LensError("The film must lie behind the lens. Set a film distance above 0.")
    iris = Iris(figures.stop_radius_mm(lens.f_number), blades, rotation_rad)
    finder = pupil_finder(prescription, lens.film_distance_mm, iris)

    # Upside down on the physical film, and no larger than what light reaches.
    low = -np.array([image_mm.left + image_mm.width, image_mm.bottom + image_mm.height])
    high = -np.array([image_mm.left, image_mm.bottom])
    lit = np.array(finder.lit_half_size_mm(max(*abs(low), *abs(high), frame_diagonal_mm / 2)))
    cell_mm = min(frame_diagonal_mm, 2 * math.hypot(*lit)) / CELLS_ACROSS_FRAME
    low = np.clip(low, -lit, lit)
    high = np.maximum(np.clip(high, -lit, lit), low + 1e-3 * cell_mm)
    cells = np.minimum(np.ceil((high - low) / cell_mm), MOST_CELLS).astype(int)
    xs, ys = (np.linspace(low[axis], high[axis], cells[axis] + 1) for axis in (0, 1))
    pupils = finder.pupils(xs + 1j * ys[:, None], prescription.is_dispersive)

    nodes = _pupil_nodes(pupils)
    if prescription.is_dispersive:
        inward = surface_table(prescription, lens.film_distance_mm, iris, towards_film=True)
        fringe = fit_fringe(pupils, finder.surfaces, inward)
        nodes["fringe"] = fringe.reshape(nodes["fringe"].shape)
    to_grid = cells / (high - low)
    front_mm = lens.film_distance_mm + prescription.length_mm
    heights_x_mm, heights_y_mm = _image_heights_mm(finder, lit)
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
        entrance_pupil_z=(front_mm - figures.entrance_pupil_mm) / lens.millimetres_per_unit,
        image_heights_x=heights_x_mm,
        image_heights_y=heights_y_mm,
    )


def pupil_finder(prescription: Prescription, film_distance_mm: float, iris: Iris) -> PupilFinder:
    figures = first_order(prescription)
    opening = iris.radius_mm / figures.widest_stop_radius_mm
    return PupilFinder(
        surfaces=surface_table(prescription, film_distance_mm, iris),
        exit_pupil_z_mm=(film_distance_mm - figures.exit_pupil_mm) or 1e-6,
        typical_sine=min(0.5 * opening / figures.f_number, 0.9),
    )


def _exposure(lens: RealLens, finder: PupilFinder) -> float:
    prescription = lens.prescription
    if not lens.auto_exposure:
        figures = first_order(prescription)
        wide_open = Iris(figures.widest_stop_radius_mm)
        finder = pupil_finder(prescription, figures.infinity_film_distance_mm, wide_open)
    has_obstruction = any(surface.obscuration_mm for surface in prescription.surfaces)
    solid_angle = finder.axial_solid_angle(has_obstruction)
    if solid_angle <= 0.0:
        raise LensError("The stop is hidden behind the lens's central obstruction. Open it wider.")
    return 1 / solid_angle


def _pupil_nodes(pupils: Pupils) -> np.ndarray:
    nodes = PupilNode.zeros(pupils.centre.size)
    centres = np.stack([pupils.centre, pupils.drift], axis=-1).astype(np.complex64)
    closed = np.concatenate([pupils.outline, pupils.outline[..., :2]], axis=-1).astype(np.complex64)
    nodes["centre"] = centres.view(np.float32).reshape(len(nodes), -1)
    nodes["outline"] = closed.view(np.float32).reshape(len(nodes), -1)
    return nodes


def _image_heights_mm(finder: PupilFinder, lit_mm: np.ndarray) -> list[np.ndarray]:
    """Along x and along y, by field angle. Past the image circle they go on in a straight line."""
    film_mm = np.outer(lit_mm * [1, 1j], np.linspace(0.0, 1.0, 49))
    sines, _ = finder.clearest(film_mm, rim_scale=100.0)
    directions = trace_from_film(finder.surfaces, film_mm, sines).direction.astype(np.float64)
    angles = np.arctan2(np.hypot(directions[..., 0], directions[..., 1]), directions[..., 2])
    wanted = np.linspace(0.0, np.pi, FIELD_STEPS + 1)
    tables = []
    for known, heights_mm in zip(angles, abs(film_mm), strict=True):
        last = max(int(np.cumprod(np.diff(known) > 0).sum()), 1)
        beyond = np.maximum(wanted - known[last], 0.0) * heights_mm[last] / known[last]
        inside = np.interp(wanted, known[: last + 1], heights_mm[: last + 1])
        tables.append(np.nan_to_num(inside + beyond))
    return tables
