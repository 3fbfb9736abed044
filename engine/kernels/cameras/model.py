"""What every camera holds, and the rays that it fills in.

In camera space x is right, y is up and z is forward. Film coordinates are upright, and their unit
suits the projection: the tangent of the angle for PERSPECTIVE, Blender units for ORTHOGRAPHIC,
millimetres for LENS, and mostly radians for panoramas.
"""

from typing import Annotated

from ...compiler import Array, Float4, Int32, Struct, Vec3, inline
from ..kinds import Projection
from ..spectrum import Spectrum
from ..vector_math import Transform
from .aperture import Aperture
from .lens.tables import Lens
from .pixel_filter import FilterTable
from .shutter import Shutter
from .stereo import Eye


class CameraRay(Struct):
    """The caller sets the first five fields, and the camera the rest."""

    pixel_x: Int32  # In the whole frame, from the bottom left.
    pixel_y: Int32
    wavelength_nm: float
    time: float  # A random number, which the camera replaces by a time at which its row is exposed.
    randoms: Float4  # Two for the pixel filter, then two for the aperture.
    origin: Vec3
    direction: Vec3
    tint: Spectrum  # The lens's fringe. Dispersion replaces it by the wavelength's own colour.
    max_distance: float
    weight: float  # 0 for a ray that the camera blocks.


class Camera(Struct):
    projection: Projection
    to_world: Transform
    motion: Array[Transform]  # Empty when still.
    # The film's scale at even steps of time, as a change of focal length gives it. Empty for none.
    zoom: Array[float]
    shutter: Shutter
    pixel_to_film: Float4  # Scale x and y, then offset x and y.
    film_to_window: Float4  # Laid out as `pixel_to_film`.
    clip_start: float
    clip_end: float
    pixel_width: float  # At the camera.
    pixel_spread: float  # What that gains per unit of distance.
    is_connectable: bool  # Whether `connect` serves it.
    aperture: Aperture  # Of the thin lens.
    focus_distance: float
    eye: Eye
    lens: Lens
    film_radius: float  # A fisheye is black beyond this.
    fisheye_polynomial: Annotated[Array[float], 5]
    filter: FilterTable
    fringe_filter: FilterTable  # For `fringe_tint`: `filter`, or one without hard edges.


@inline
def film_point(camera: Camera, pixel_x: float, pixel_y: float) -> tuple[float, float]:
    mapping = camera.pixel_to_film
    return pixel_x * mapping.x + mapping.z, pixel_y * mapping.y + mapping.w
