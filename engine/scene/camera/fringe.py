"""Fits the lens's chromatic aberration, for `kernels/cameras/lens/fringe.py`.

From each node of the pupil grid, rings of rays are traced out to the scene, and back again at two
other wavelengths. A polynomial over the pupil is fitted to how far from the node they land.
"""

import numpy as np

from ...kernels.cameras.lens.tables import FRINGE_TERMS
from .pupils import Pupils
from .surfaces import chroma_of, trace, trace_from_film

FITTED_CHROMAS = chroma_of([450.0, 640.0])
RING_SCALES = (0.45, 0.9)  # The rings' sizes, as fractions of the pupil's outline.
RING_STRIDE = 6  # A ring has one ray for this many corners of the outline.
DEGREES = np.array([0, 1, 1, 2, 2, 2, 3, 3])  # Of each term of the polynomial.
RIDGE = 1e-4  # Ridge regression keeps the fit stable where the pupil is a sliver.


def fit_fringe(pupils: Pupils, outward: np.ndarray, inward: np.ndarray) -> np.ndarray:
    """`PupilNode.fringe` for each node, given the lens's surfaces in both directions."""
    ring = pupils.outline[..., ::RING_STRIDE]
    offsets = np.concatenate([ring * scale for scale in RING_SCALES], axis=-1)
    film_mm = pupils.film_mm[..., None]
    scene_rays = trace_from_film(outward, film_mm, pupils.centre[..., None] + offsets)

    moves_mm, is_usable = [], scene_rays.is_traced
    for chroma in FITTED_CHROMAS:
        back = trace(inward, scene_rays.position, -scene_rays.direction, chroma)
        is_usable = is_usable & back.is_traced & (back.direction[..., 2] < 0)
        with np.errstate(all="ignore"):
            landing = back.position - back.direction * (back.position / back.direction)[..., 2:]
            moves_mm.append(landing[..., 0] + 1j * landing[..., 1] - film_mm)
    moves = np.where(is_usable[..., None], np.stack(moves_mm, axis=-1), 0.0)
    per_power = moves @ np.linalg.inv(FITTED_CHROMAS ** np.array([[1], [2]]))

    size = abs(ring).max(axis=-1, keepdims=True) + 1e-9
    p, q = offsets.real / size, offsets.imag / size
    rr = p * p + q * q
    terms = np.stack([np.ones_like(p), p, q, p * p, p * q, q * q, rr * p, rr * q], axis=-2)
    terms *= is_usable[..., None, :]
    normal_matrix = terms @ terms.swapaxes(-1, -2) + RIDGE * np.eye(FRINGE_TERMS)
    fitted = np.linalg.solve(normal_matrix, terms @ per_power.view(np.float64))
    return fitted / (size**DEGREES)[..., None]
