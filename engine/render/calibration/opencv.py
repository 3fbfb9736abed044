"""Fitting OpenCV's camera models.

Both scale a direction's ideal image by a function of its squared distance from the axis. For the
pinhole that image is the tangent of the angle (Brown 1966), and the function a ratio of cubics. For
the fisheye it is the angle itself, and the function a quartic (Kannala and Brandt 2006). Every lens
here is centred, so the principal point is known, and the tangential terms are 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from ...errors import SeidelError
from ...kernels.kinds import Projection
from .field import Field, field_of
from .shot import TO_OPENCV_AXES, Shot

FITTED_POINTS, CHECKED_POINTS = 49, 257  # Along each side of a grid over the lit picture.
NARROWEST_FISHEYE_RAD, WIDEST_PINHOLE_RAD = math.radians(50.0), math.radians(85.0)
# A less usual model must leave at most this share of the worst error, and gain this much.
WORTHWHILE_SHARE, WORTHWHILE_PX = 0.7, 0.05
# A ratio can hide a pole behind a zero, between the fitted points or just outside the picture.
SMALLEST_DENOMINATOR, POLE_FREE_SQUARED_RADIUS = 0.2, 1.2
STEPS = 40


@dataclass(frozen=True)
class Model:
    is_fisheye: bool
    focal_px: tuple[float, float]
    numerator: tuple[float, ...] = (0.0,) * 3  # Of the squared radius to the 1, 2, 3...
    denominator: tuple[float, ...] = (0.0,) * 3
    rms_px: float = 0.0
    max_px: float = 0.0

    @property
    def distortion(self) -> list[float]:
        """In OpenCV's order."""
        if self.is_fisheye:
            return list(self.numerator)
        return [*self.numerator[:2], 0.0, 0.0, self.numerator[2], *self.denominator]

    def offsets_px(self, ideal: np.ndarray) -> np.ndarray:
        """From the principal point, with y up."""
        squared = abs(ideal) ** 2
        bent = ideal * polyval(squared, (1, *self.numerator))
        bent /= polyval(squared, (1, *self.denominator))
        return self.focal_px[0] * bent.real + 1j * self.focal_px[1] * bent.imag


def calibration(shot: Shot) -> dict[str, Any]:
    """The contents of a calibration file."""
    model, centre = fitted_model(shot), shot.principal_point
    fx, fy = model.focal_px
    return {
        "model": "FISHEYE" if model.is_fisheye else "PINHOLE",
        "width": shot.width,
        "height": shot.height,
        "camera_matrix": [[fx, 0.0, centre.real], [0.0, fy, centre.imag], [0.0, 0.0, 1.0]],
        "distortion": model.distortion,
        "world_to_camera": (TO_OPENCV_AXES @ np.linalg.inv(shot.pupil_to_world)).tolist(),
        "rms_px": model.rms_px,
        "max_px": model.max_px,
    }


def fitted_model(shot: Shot) -> Model:
    field_of(shot)  # This refuses the cameras that have no model.
    if shot.camera.projection is Projection.PERSPECTIVE:
        return Model(is_fisheye=False, focal_px=shot.pixels_per_film_unit)
    return _best_model(shot.unplaced())


def tangents_of(angles: np.ndarray) -> np.ndarray:
    """Where a pinhole of unit focal length shows angle vectors that are short of a right angle."""
    return angles * np.sinc(abs(angles) / np.pi) / np.cos(abs(angles))


@lru_cache(maxsize=4)
def _best_model(shot: Shot) -> Model:
    field = field_of(shot)
    angles, offsets_px = _lit_points(shot, field, FITTED_POINTS)
    all_angles, all_offsets_px = _lit_points(shot, field, CHECKED_POINTS)
    central, (per_x, per_y) = field.ratios[0, 0], shot.pixels_per_film_unit
    focal_px = per_x / central.real, per_y / central.imag

    def fit(is_fisheye: bool, is_rational: bool = False) -> Model:
        to_ideal = np.asarray if is_fisheye else tangents_of
        start = Model(is_fisheye, focal_px, numerator=(0.0,) * (4 if is_fisheye else 3))
        model = _refined(start, to_ideal(angles), offsets_px, is_rational)
        misses_px = abs(model.offsets_px(to_ideal(all_angles)) - all_offsets_px)
        rms_px = float(np.sqrt(np.mean(misses_px**2)))
        return replace(model, rms_px=rms_px, max_px=float(misses_px.max()))

    # A ratio of cubics can mimic a fisheye, but OpenCV's search for its inverse then fails.
    fisheye = fit(is_fisheye=True)
    if shot.camera.projection is not Projection.LENS or _is_fisheye(field):
        return fisheye
    best = fit(is_fisheye=False)
    for rival in fit(is_fisheye=False, is_rational=True), fisheye:
        needed_px = min(WORTHWHILE_SHARE * best.max_px, best.max_px - WORTHWHILE_PX)
        if rival.max_px < needed_px and rival.rms_px < best.rms_px:
            best = rival
    return best


def _is_fisheye(field: Field) -> bool:
    """Whether the lens is wide, and its image height nearer to the angle than to the tangent."""
    edge = field.lit_radii[:1].astype(complex)
    angle = float(field.angles(edge)[0].real)
    if not NARROWEST_FISHEYE_RAD < angle < WIDEST_PINHOLE_RAD:
        return angle > NARROWEST_FISHEYE_RAD
    return bool(field.lit_radii[0] * field.ratios[0, 0].real < (angle + math.tan(angle)) / 2)


def _lit_points(shot: Shot, field: Field, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The angle vectors of a grid over the lit picture, and its offsets from the axis in pixels."""
    corners, lit = shot.film_at(shot.grid(2, 2, margin_px=0.5)).diagonal(), field.lit_radii.max()
    (left, right), (top, bottom) = np.clip([corners.real, corners.imag], -lit, lit)
    xs, ys = np.linspace(left, right, count), np.linspace(top, bottom, count)
    film = xs + 1j * ys[:, None]
    film = film[field.reach(film) < 1]
    if not len(film):
        raise SeidelError("The picture lies outside the lens's image circle. Lower the shift.")
    return field.angles(film), (shot.pixels_at(film) - shot.principal_point).conj()


def _refined(start: Model, ideal: np.ndarray, offsets_px: np.ndarray, is_rational: bool) -> Model:
    """The least-squares model. Its unknowns are scaled to have about equal effects."""
    terms, widest = len(start.numerator), float(abs(ideal).max()) ** 2 or 1.0
    scales = widest ** -np.arange(1.0, terms + 1)
    pole_free = np.linspace(0.0, POLE_FREE_SQUARED_RADIUS * widest, 64)

    def model_of(unknowns: np.ndarray) -> Model:
        fx, fy = (start.focal_px * (1 + unknowns[:2])).tolist()
        numerator, denominator = np.split(unknowns[2:], [terms])
        model = replace(start, focal_px=(fx, fy), numerator=tuple((numerator * scales).tolist()))
        if is_rational:
            return replace(model, denominator=tuple((denominator * scales).tolist()))
        return model

    def misses_px(unknowns: np.ndarray) -> np.ndarray:
        return (model_of(unknowns).offsets_px(ideal) - offsets_px).view(np.float64)

    def is_allowed(unknowns: np.ndarray) -> bool:
        denominators = polyval(pole_free, (1, *model_of(unknowns).denominator))
        return bool(denominators.min() > SMALLEST_DENOMINATOR)

    count = 2 + terms * (2 if is_rational else 1)
    return model_of(_least_squares(misses_px, is_allowed, np.zeros(count)))


def _least_squares(
    misses_of: Callable[[np.ndarray], np.ndarray],
    is_allowed: Callable[[np.ndarray], bool],
    unknowns: np.ndarray,
) -> np.ndarray:
    """Gauss-Newton steps, damped until they help (Marquardt 1963)."""
    identity, nudge, damping = np.eye(len(unknowns)), 1e-6, 1e-3
    misses = misses_of(unknowns)
    for _ in range(STEPS):
        slopes = (
            np.array([misses_of(unknowns + nudge * axis) - misses for axis in identity]) / nudge
        )
        normal, descent = slopes @ slopes.T, -slopes @ misses
        while damping < 1e3:
            trial = unknowns + np.linalg.solve(normal + damping * normal.max() * identity, descent)
            trial_misses = misses_of(trial)
            if is_allowed(trial) and trial_misses @ trial_misses < misses @ misses:
                break
            damping *= 10
        else:
            break
        unknowns, misses, damping = trial, trial_misses, max(damping / 10, 1e-14)
    return unknowns
