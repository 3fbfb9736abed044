"""What is known about a real lens before rendering. Film points are physical, so upside down."""

from typing import Annotated

from ..backend import Array, Float4, Int32, Struct
from .lens_trace import LensSurface

PUPIL_CORNERS = 48
FRINGE_TERMS = 8
FIELD_STEPS = 256


class PupilNode(Struct):
    """The exit pupil of one film point, in direction sines."""

    centre: Float4  # x and y, then their rates of change with chroma.
    # A closed polygon around the centre, x and y in turn. Its sectors have about equal areas.
    outline: Annotated[Array[float], 2 * PUPIL_CORNERS + 4]
    # How far a scene ray's film point moves: x and y per chroma, then per chroma squared. These
    # are the coefficients of 1, p, q, pp, pq, qq, rrp and rrq, for an offset (p, q) of length r.
    fringe: Annotated[Array[Float4], FRINGE_TERMS]


class Lens(Struct):
    surfaces: Array[LensSurface]  # From the film to the scene.
    stop_index: Int32
    is_dispersive: bool
    pupils: Array[PupilNode]  # A grid over the film, row by row.
    columns: Int32
    rows: Int32
    film_to_grid: Float4  # Scale x and y, then offset x and y.
    exposure: float  # Per steradian.
    units_per_mm: float
    entrance_pupil_z: float  # In Blender units.
    # Image heights along x and along y, at even steps from 0 to 180 degrees off the axis.
    image_heights_x: Annotated[Array[float], FIELD_STEPS + 1]
    image_heights_y: Annotated[Array[float], FIELD_STEPS + 1]
