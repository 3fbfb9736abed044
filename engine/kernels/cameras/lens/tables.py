"""What is known about a real lens before rendering. Film points are physical, so upside down."""

from typing import Annotated

from ....compiler import Array, Float4, Int32, Struct, Vec3, inline
from ..aperture import Aperture
from .trace import LensSurface

PUPIL_CORNERS = 48
FRINGE_TERMS = 8
FIELD_STEPS = 128


class PupilNode(Struct):
    """The exit pupil of one film point, in direction sines."""

    centre: Float4  # x and y, then their rates of change with chroma.
    # A closed polygon around the centre, x and y in turn. Its sectors have about equal areas.
    outline: Annotated[Array[float], 2 * PUPIL_CORNERS + 4]
    # How far a scene ray's film point moves: x and y per chroma, then per chroma squared. These
    # are the coefficients of 1, p, q, pp, pq, qq, rrp and rrq, for an offset (p, q) of length r.
    fringe: Annotated[Array[Float4], FRINGE_TERMS]


class Lens(Struct):
    """Lengths are in millimetres. Chroma is a wavelength as `chromatic_coordinate` gives it."""

    surfaces: Array[LensSurface]  # From the film to the scene.
    stop_index: Int32
    is_dispersive: bool
    pupils: Array[PupilNode]  # A grid over the film, row by row.
    columns: Int32
    rows: Int32
    film_to_grid: Float4  # Scale x and y, then offset x and y.
    exposure: Vec3  # A quadratic in chroma, per steradian. It keeps the film's centre neutral.
    units_per_mm: float
    # The rest is for tracing from the scene.
    inward_surfaces: Array[LensSurface]
    iris: Aperture
    iris_area: float
    focal_length: float
    front_z: float
    entrance_pupil_radius: float
    entrance_pupil_z: Annotated[Array[float], FIELD_STEPS + 1]  # From 0 to 180 degrees off axis.


@inline
def exposure_at(lens: Lens, chroma: float) -> float:
    return lens.exposure.x + chroma * (lens.exposure.y + chroma * lens.exposure.z)
