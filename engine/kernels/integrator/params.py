"""The settings of a render, and what its prepass has learned, as kernels read them."""

from ...compiler import Array, Float64, Int32, Struct, UInt8, UInt32, Vec3
from ..cameras.shutter import Shutter
from ..film.buffer import FilmBuffer
from ..film.params import PassParams
from ..kinds import Integrator
from ..lights.escapes import Escape
from ..lights.portals import Portals
from ..spectrum import Spectrum
from .media.stack import Media
from .photons.emission_guide import EmissionGuide
from .photons.photon_map import PhotonMap

MAX_LIGHT_SAMPLES = 64


class Bokeh(Struct):
    """Which lights are joined to the aperture, and how often."""

    cdf: Array[float]  # Over all lights.
    eye: Vec3
    per_sample: int  # Connections for each sample of the frame; 0 for none.


class CameraMedia(Struct):
    """What camera rays start inside."""

    differs_between_rays: bool
    shared: Media  # Where it does not.


class IntegratorParams(Struct):
    film: FilmBuffer
    seed: UInt32
    max_depth: Int32
    light_samples: Int32
    integrator: Integrator
    has_transparent_film: bool
    transparent_glass_roughness: float  # Glass up to this shows the film. Negative for none.
    pass_alpha_threshold: float
    uv_key: Int32  # The mesh attribute for the UV pass, or -1.
    draws_wavelength_and_time: bool  # False where nothing disperses or moves.
    has_surface_passes: bool  # Or passes that route light. Without either, paths record little.

    photon_maps: Array[PhotonMap]  # One for each sample of the present batch, or none.
    emission_guide: EmissionGuide
    photon_shutter: Shutter  # The camera's. It stays even where only the camera moves.
    photon_radiance: float  # Only lights brighter than this send photons.
    beam_photons: Int32  # How many in each chunk of photons leave beams in fog.
    portals: Portals
    bokeh: Bokeh
    camera_media: CameraMedia
    # These two have an item for each pixel, or none.
    log2_splits: Array[UInt8]  # Each sample is traced as 2 to this power paths.
    tint_gains: Array[Spectrum]  # See `colour_balance.py`.

    # What only pilots record.
    notes_importance: bool  # On each photon that is gathered.
    beam_importance: Array[Float64]  # For each patch, the sum of the squares of what is gathered.
    escapes: Array[Escape]  # For each pixel.
    surface_counts: Array[Int32]  # For each pixel, the surfaces that its paths met.

    passes: PassParams
