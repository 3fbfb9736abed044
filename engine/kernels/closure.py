"""The inputs of one shader node: what a node tree evaluates to, and a BSDF is built from."""

import enum

from ..compiler import Int32, Struct, Vec3
from .kinds import ClosureKind
from .spectrum import Spectrum


class Distribution(enum.IntEnum):
    """Named as on Blender's nodes."""

    MULTI_GGX = 0
    GGX = 1
    BECKMANN = 2
    ASHIKHMIN_SHIRLEY = 3
    MICROFIBER = 4  # The last two are Sheen's.
    ASHIKHMIN = 5


class MetalFresnel(enum.IntEnum):
    F82 = 0
    PHYSICAL_CONDUCTOR = 1


class SubsurfaceMethod(enum.IntEnum):
    RANDOM_WALK = 0
    RANDOM_WALK_SKIN = 1
    RANDOM_WALK_LEGACY = 2
    BURLEY = 3


class Closure(Struct):
    """A material is a weighted sum of these. Fields are named after Principled BSDF's sockets.

    Every hit copies one, so it is kept small: other nodes share its fields, as follows.

    - Emission, Background: Color and Strength are `emission_color` and `emission_strength`.
    - Glossy, Metallic: Anisotropy and Rotation are `anisotropic` and `anisotropic_rotation`.
    - Metallic: Edge Tint is `specular_tint`, and IOR is `conductor_ior`.
    - Principled Hair: `specular_tint` holds the strengths of its three lobes, `extinction` what it
      absorbs across one radius, and `tangent` the long axis of its cross-section.
    - Ray Portal: Direction is `tangent`.
    - A volume: `extinction` is its coefficient, `color` the part of that which scatters, and
      `anisotropic` its phase function's g.
    - AOV Output: `color` goes to the AOV whose number is `size`.
    """

    kind: ClosureKind
    weight: float  # From the Mix Shaders above it.
    roughness: float
    ior: float
    color: Spectrum  # Or Base Color.
    normal: Vec3  # Zero for the surface's own, as are `coat_normal` and `tangent`.
    emission_color: Spectrum
    emission_strength: float
    metallic: float
    alpha: float
    diffuse_roughness: float
    specular_ior_level: float
    transmission_weight: float
    coat_weight: float
    sheen_weight: float
    thin_film_thickness: float  # Nanometres.
    anisotropic: float
    anisotropic_rotation: float
    distribution: Distribution
    specular_tint: Spectrum
    thin_wall: float  # On unless 0.
    thin_film_ior: float
    abbe_number: float  # 0 for no dispersion. Principled's is its Abbe number over its scale.
    medium: Int32  # The number of `material.seidel.medium`. Any but 0 overrides `ior` too.
    tangent: Vec3
    coat_tint: Spectrum
    coat_normal: Vec3
    sheen_tint: Spectrum
    coat_roughness: float
    coat_ior: float
    sheen_roughness: float
    subsurface_weight: float
    subsurface_anisotropy: float
    subsurface_ior: float
    subsurface_method: SubsurfaceMethod
    backscatter: float
    fresnel_type: MetalFresnel
    subsurface_radius: Spectrum  # Times the scale.
    conductor_ior: Spectrum
    extinction: Spectrum
    # Cycles 5.3 corrected its rough diffuse and its rough thin wall. Each Blender keeps its look.
    follows_cycles_5_3: float  # On unless 0.
    radial_roughness: float  # Round a hair, where `roughness` is along it.
    tilt_rad: float  # Of a hair's scales: its Offset.
    aspect_ratio: float
    size: float  # Toon's.
    smooth: float  # Toon's.
    portal_shift: Vec3  # From the point to a Ray Portal's Position.
