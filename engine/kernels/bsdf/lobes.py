"""A BSDF as a list of lobes, and the bookkeeping that all lobes share."""

import enum
from typing import Annotated, NamedTuple

from ...compiler import (
    Array,
    Int32,
    Struct,
    UInt8,
    Vec3,
    any_lane,
    inline,
    reinterpret,
    view,
    with_lane,
)
from ..closure import Closure, Distribution, SubsurfaceMethod
from ..geometry.tables import ShadingPoint
from ..kinds import RayKind
from ..sampling.shading import ShadingSeed
from ..spectrum import BLACK, Spectrum
from ..vector_math import average, cross, dot, normalize, orthonormal_basis

MAX_LOBES = 64  # As in Cycles, lobes beyond this many are left out.
NEGLIGIBLE = 1e-7  # A lobe or layer that carries less is left out.
SMALLEST_COSINE = 1e-6
MIRROR_Z = Vec3(1.0, 1.0, -1.0)


class LobeKind(enum.IntEnum):
    """The order matters, since kernels test for ranges of kinds.

    Up to OREN_NAYAR, they are sampled as a cosine. Up to SHEEN, bumps shadow them and their light
    goes to the diffuse passes. Up to VELVET, the Light Path node calls their rays diffuse.
    """

    LAMBERT = 0
    OREN_NAYAR = 1
    DIFFUSE_TOON = 2
    SHEEN = 3
    VELVET = 4
    GLOSSY_TOON = 5
    MICROFACET = 6
    DELTA = 7  # A microfacet lobe so narrow that it is treated as one direction.
    SUBSURFACE = 8  # It has no value here: its light comes out somewhere else.
    # These three are hair, which scatters to both sides of the surface.
    CHIANG = 9
    HUANG = 10
    SIMPLE_HAIR = 11


class FresnelKind(enum.IntEnum):
    NONE = 0
    DIELECTRIC = 1
    F82 = 2
    CONDUCTOR = 3


class ThinFilm(NamedTuple):
    thickness_nm: float  # 0 for none.
    ior: float  # Relative to the medium on the outgoing side.


class Interior(Struct):
    """What lies under a subsurface lobe."""

    colour: Spectrum
    radius: Spectrum
    anisotropy: float
    method: SubsurfaceMethod


class Lobe(Struct):
    """Each kind sets only the fields that it reads."""

    kind: LobeKind
    ray_kind: RayKind  # Of what it scatters to the side of `normal`.
    chance: float  # How often it is sampled, out of `Bsdf.total_chance`.
    sharpness: float  # The share of it that is sharp, for the photon MIS. The rest is soft.
    weight: Spectrum  # A delta lobe's includes its Fresnel factor, as does its `transmitted`.
    normal: Vec3
    is_tilted: bool  # Its normal is not the surface's smooth normal.
    refracts: bool
    distribution: Distribution
    fresnel: FresnelKind
    cosine: float  # Between the outgoing direction and `normal`.
    eta: float  # The ior beyond the surface over that on the outgoing side.
    # Its frame, that frame's inverse, and the outgoing direction in it.
    tangent: Vec3
    bitangent: Vec3
    local_x: Vec3
    local_y: Vec3
    local_z: Vec3
    outgoing: Vec3
    # Microfacets.
    alpha: Vec3  # The distribution's widths along the two tangents, then 1.
    inverse_alpha: Vec3
    outgoing_width: float  # The length of `outgoing` times `alpha`.
    peak: float  # The distribution's value at the normal.
    cap_depth: float  # The part of GGX's spherical cap, below its equator, that is sampled.
    visible_scale: float  # Normalises the density of GGX's visible facets.
    fresnel_scale: float  # 1 over a bare dielectric's transmittance at normal incidence.
    f0: Spectrum  # Reflectance at normal incidence.
    transmitted: Spectrum  # The weight of refracted light.
    thin_film: ThinFilm
    edge_dip: Spectrum  # F82's fall below Schlick's curve.
    conductor_ior: Spectrum
    extinction: Spectrum
    roughness: float
    # Rough diffuse and cloth.
    scale: float  # These two transform a cosine lobe into sheen.
    shear: float
    interreflection: Spectrum  # Oren-Nayar's multiple scattering, but for its incoming factor.
    interior: Interior


_SPARE_START = Lobe.layout().offset("alpha")
SPARE_BYTES = Lobe.layout().size - _SPARE_START


class Bsdf(Struct):
    """Scratch space that `build_bsdf` fills for one hit."""

    emission: Spectrum
    transparency: Spectrum
    albedo: Spectrum  # An estimate, for passes and denoising.
    normal: Vec3  # The mean of the lobes' normals.
    holdout: float
    portal_chance: float  # The mean weight of its Ray Portals, which the integrator follows.
    interior_ior: float  # The absolute ior of its refracting lobes; 0 if it has none.
    has_hair: bool
    has_non_delta_lobe: bool  # Some lobe is not a delta, so light sampling is useful.
    has_soft_part: bool  # Some lobe's sharpness is below 1.
    has_non_delta_transmission: bool  # A lobe that is not a delta reaches the far side.
    is_delta_glass: bool  # Its only lobe is a refracting delta; see `delta_glass_branches`.
    is_dispersive: bool  # The wavelength made a difference.
    has_tilted_lobe: bool
    has_subsurface: bool
    is_sharp_part: bool  # `keep_sharp_lobes` was called.
    lobe_count: Int32
    total_chance: float  # Of the lobes and the transparency.
    # What it was built from.
    outgoing: Vec3
    smooth_normal: Vec3
    geometric_normal: Vec3
    closures: Array[Closure]
    point: Array[ShadingPoint]  # Just one. An array refers to it, where a field would copy it.
    seed: ShadingSeed  # The caller sets this before building, if there may be hair.
    side: float  # -1 if `outgoing` is on the other side from the one that `closures` were run for.
    wavelength_nm: float
    outside_ior: float
    arriving_kind: RayKind
    terminator_offset: float  # The object's Shading Offset. It may be set after building.
    is_backfacing: bool
    lobes: Annotated[Array[Lobe], MAX_LOBES + 1]  # The last is scratch for those left out.


class BsdfValue(NamedTuple):
    value: Spectrum  # f times |cos|.
    sharp: Spectrum  # The same sum, with each lobe times its sharpness.
    pdf: float


class BsdfSample(NamedTuple):
    direction: Vec3
    weight: Spectrum  # f times |cos| over pdf. Zero if sampling failed.
    sharp: Spectrum  # The part of `weight` that is sharp.
    pdf: float  # For a delta, the chance that it was picked.
    ray_kind: RayKind
    is_delta: bool
    is_transmitted: bool
    is_transparent: bool
    is_diffuse: bool  # Of the lobe that was picked, as is the roughness.
    roughness: float  # 1 for a lobe that has no microfacets.


@inline
def failed_sample(bsdf: Bsdf) -> BsdfSample:
    return BsdfSample(
        bsdf.outgoing, BLACK, BLACK, 0.0, RayKind.DIFFUSE, False, False, False, True, 1.0
    )


@inline
def is_hair(lobe: Lobe) -> bool:
    return LobeKind.CHIANG <= lobe.kind <= LobeKind.SIMPLE_HAIR


@inline
def spare_room(lobe: Lobe) -> Array[UInt8]:
    """The fields after the frame. A kind that needs none of them may keep its own struct there."""
    return view(reinterpret(UInt8, lobe), _SPARE_START, SPARE_BYTES)


@inline
def begin_lobe(
    bsdf: Bsdf, kind: LobeKind, ray_kind: RayKind, normal: Vec3, weight: Spectrum
) -> Lobe:
    """The next free lobe. It counts once it is passed to `add_lobe`."""
    lobe = bsdf.lobes[bsdf.lobe_count]
    lobe.kind = kind
    lobe.ray_kind = ray_kind
    lobe.sharpness = 0.0
    lobe.weight = weight
    lobe.normal = normal
    lobe.is_tilted = any_lane(normal != bsdf.smooth_normal)
    lobe.refracts = False
    lobe.cosine = max(dot(normal, bsdf.outgoing), SMALLEST_COSINE)
    return lobe


@inline
def add_lobe(bsdf: Bsdf, lobe: Lobe, albedo: Spectrum) -> None:
    """`albedo` need only be an estimate. It sets how often the lobe is sampled."""
    lobe.chance = average(albedo)
    if lobe.chance > NEGLIGIBLE and bsdf.lobe_count < MAX_LOBES:
        bsdf.albedo += albedo
        count_lobe(bsdf, lobe)


@inline
def clear_lobes(bsdf: Bsdf) -> None:
    bsdf.has_non_delta_lobe = bsdf.has_soft_part = bsdf.has_non_delta_transmission = False
    bsdf.has_tilted_lobe = bsdf.has_subsurface = False
    bsdf.lobe_count = 0
    bsdf.total_chance = 0.0
    bsdf.has_hair = False


@inline
def count_lobe(bsdf: Bsdf, lobe: Lobe) -> None:
    is_non_delta = lobe.kind != LobeKind.DELTA
    bsdf.lobe_count += 1
    bsdf.total_chance += lobe.chance
    bsdf.has_non_delta_lobe |= is_non_delta
    bsdf.has_soft_part |= lobe.sharpness < 1
    bsdf.has_tilted_lobe |= lobe.is_tilted
    bsdf.has_non_delta_transmission |= is_non_delta & (
        lobe.refracts | (lobe.ray_kind == RayKind.TRANSMISSION)
    )


@inline
def to_local(lobe: Lobe, v: Vec3) -> Vec3:
    return lobe.local_x * v.x + lobe.local_y * v.y + lobe.local_z * v.z


@inline
def to_world(lobe: Lobe, v: Vec3) -> Vec3:
    return lobe.tangent * v.x + lobe.bitangent * v.y + lobe.normal * v.z


@inline
def set_frame(bsdf: Bsdf, lobe: Lobe, along: Vec3) -> None:
    """Give a lobe a frame whose x axis follows `along`, or any frame if that is zero."""
    normal = lobe.normal
    across = cross(normal, along)
    if dot(across, across) > 1e-12:
        bitangent = normalize(across)
        tangent = cross(bitangent, normal)
    else:
        tangent, bitangent = orthonormal_basis(normal)
    lobe.tangent, lobe.bitangent = tangent, bitangent
    lobe.local_x = Vec3(tangent.x, bitangent.x, normal.x)
    lobe.local_y = Vec3(tangent.y, bitangent.y, normal.y)
    lobe.local_z = Vec3(tangent.z, bitangent.z, normal.z)
    lobe.outgoing = with_lane(to_local(lobe, bsdf.outgoing), 2, lobe.cosine)


@inline
def turn_to_far_side(lobe: Lobe) -> None:
    """Mirror a reflecting lobe in the surface, so that it transmits as a thin sheet does."""
    lobe.ray_kind = RayKind.TRANSMISSION
    lobe.normal = -lobe.normal
    lobe.local_x *= MIRROR_Z
    lobe.local_y *= MIRROR_Z
    lobe.local_z *= MIRROR_Z
