"""The settings of a render as kernels read them, and how threads share out its work."""

from ...compiler import Array, Int32, Struct, UInt8, UInt32, Vec3, atomic_add, inline
from ..film.buffer import Film
from ..kinds import Integrator
from ..lights.escapes import Escape
from ..lights.portals import Portals
from .path import Media
from .photons.emission_guide import Aim
from .photons.photon_map import PhotonMap


class Bokeh(Struct):
    """Which lights are joined to the aperture, and how often."""

    cdf: Array[float]  # Over all lights.
    eye: Vec3
    per_pass: int  # 0 for none.


class CameraMedia(Struct):
    """What camera rays start inside."""

    differs_between_rays: bool
    shared: Media  # Where it does not.


class Tracer(Struct):
    film: Film
    seed: UInt32
    max_depth: Int32
    light_samples: Int32
    integrator: Integrator
    has_transparent_film: bool
    transparent_glass_roughness: float  # Glass up to this shows the film. Negative for none.
    pass_alpha_threshold: float
    draws_wavelength_and_time: bool  # False where nothing disperses or moves.
    has_surface_layers: bool  # The film holds albedos or normals.
    # One for each sample of the present batch, or none.
    photon_maps: Array[PhotonMap]
    aim: Aim
    photon_radiance: float  # Only lights brighter than this send photons.
    portals: Portals
    bokeh: Bokeh
    camera_media: CameraMedia
    doublings: Array[UInt8]  # For each pixel, log2 of the paths in a sample; empty for one path.
    tint_gains: Array[Vec3]  # For each pixel, or empty. See `colour_balance`.
    # Pilots only.
    notes_interest: bool
    escapes: Array[Escape]
    surface_counts: Array[Int32]  # For each pixel, the surfaces that its paths met.


@inline
def claim(cursor: Array[int], count: int) -> int:
    """The first of `count` work items that no other thread has. Cancelling moves the cursor."""
    return int(atomic_add(cursor, 0, count))
