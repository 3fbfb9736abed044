"""All that a path carries from one stage to the next, split by who owns it."""

import enum

from ...compiler import Int16, Int32, Struct, UInt32, Vec3
from ..bsdf.components import Components
from ..geometry.ray import Hit, Ray, RayHistory
from ..kinds import RayKind
from ..spectrum import Spectrum
from ..subsurface.random_walk import Walk
from .media.stack import Media
from .media.volume_stack import VolumeStack


class PathKind(enum.IntEnum):
    CAMERA = 0
    PHOTON = 1
    CHIEF_RAY = 2


class LastVertex(Struct):
    """Where a path last scattered, or began. Transparent surfaces do not count."""

    position: Vec3
    normal: Vec3  # As given to the light tree.
    lit_by: int  # The light linking sets that reach it.
    pdf: float  # Of the direction that was sampled there. 0 at the camera and for a delta lobe.
    ray_kind: RayKind


class CameraState(Struct):
    pixel: Int32
    film_pass: Int16  # Where its light goes: Combined, or one of a shadow catcher's passes.
    branches_left: Int16  # How many more times it may follow both ways from smooth glass.
    weight: float  # What the camera gave it.
    is_specular: bool  # Every lobe so far was a delta.
    needs_normal: bool  # The Normal pass is still to be written.
    needs_denoising_data: bool
    # It has come straight from the camera, or through Transparent Glass. So a transparent film,
    # holdouts and shadow catchers act on it.
    sees_backdrop: bool


class PhotonMis(Struct):
    """Parts of a camera path's throughput, by how photons could bring the same light.

    Only `photon_mis.py` works with these, and it explains them.
    """

    all_sharp: Spectrum  # Came by sharp lobes alone, so it has gathered no photons.
    just_gathered: Spectrum  # Gathered photons at the last vertex.
    gathered_earlier: Spectrum  # Gathered them before that, and has met only sharp lobes since.
    shared: Spectrum  # Photons bring it too, if the present ray ends on a light.
    # The camera path's étendue where photons were gathered, for each channel.
    gathered_etendue: Spectrum  # For `just_gathered` and `gathered_earlier`.
    shared_etendue: Spectrum
    # The last vertex, which would be a photon's first.
    caster: Int32  # Its instance.
    caster_lobe_sr: float
    caster_sets: int  # A bit for each shadow set whose photons it scatters.


class PhotonState(Struct):
    power: Spectrum  # As emitted.
    light: Int32
    light_pdf: float  # With which its light was sampled; FAR for a lamp with no size.
    light_brightness: float
    patch: Int32  # What it was aimed at.
    etendue: float  # See `photon_mis.py`.
    leaves_beams: bool
    seen_by: Int32  # The kinds of ray by which a camera path could travel this leg the other way.


class ChiefRayState(Struct):
    origin: Vec3
    pixel: Int32
    camera_ior: float  # Of the medium in which it starts.
    range: float  # To the first opaque surface.
    apparent_range: float  # So far.


class PassState(Struct):
    """A camera path sets these only for the passes that need them."""

    shares: Components  # Of its first bounce, if that was off a surface.
    began_in_volume: bool
    guide_share: float  # How much of Cycles' Denoising Data it has still to write.
    guide_share_left: float  # The part of that which the present surface leaves to reflections.


class Path(Struct):
    """A path uses the state of its own kind, and leaves the others' unset."""

    ray: Ray
    hit: Hit
    history: RayHistory  # Its `length` runs from the last vertex to the ray's origin.
    number: Int32  # Its place in `Queues.paths`.
    vertex_number: Int32  # It counts all that the path has met, and picks its random numbers.
    photon_pass: Int32  # The photon map that it reads or fills. Each sample of a pixel has one.
    last_vertex: LastVertex
    throughput: Spectrum
    tint: Spectrum  # The camera's weight, times the wavelength's colour once that matters.
    sample: int  # The index of its Sobol points.
    seed: UInt32
    kind: PathKind
    wavelength_nm: float
    is_dispersed: bool  # It has met dispersion, so it stands for that wavelength alone.
    camera: CameraState
    mis: PhotonMis
    photon: PhotonState
    chief_ray: ChiefRayState
    media: Media
    walk: Walk
    passes: PassState


class ShadowKind(enum.IntEnum):
    """What a shadow ray looks for."""

    LIGHT = 0
    OWN_PHOTONS = 1  # Photons that landed on the surface that gathers them.
    NEIGHBOURS_PHOTONS = 2


class Search(enum.IntEnum):
    """The hit that a shadow ray needs next."""

    FINISHED = 0
    ANY = 1  # One that it has not had yet, which is the quickest to find.
    NEAREST = 2


class ShadowPath(Struct):
    """Light that reaches the film as far as a ray finds the way clear."""

    ray: Ray
    value: Spectrum
    caustic: Spectrum  # The part of `value` that belongs in the Caustics pass.
    transmittance: Spectrum  # Of what it has passed so far.
    pixel: Int32
    film_pass: Int16
    route: Int16  # In `Queues.routes`, if the film routes light.
    kind: ShadowKind
    search: Search
    crossings: Int32
    shadow_set: Int32  # Of its light. See `blockers.py`.
    boundary: Hit  # A hit that has to be taken in order. Its instance is -1 until there is one.
    history: RayHistory
    volumes: VolumeStack
