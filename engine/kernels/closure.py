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
    """Fields are named after Blender's sockets. A material is a weighted sum of these."""

    kind: ClosureKind
    weight: float  # From the Mix Shaders above it.
    roughness: float
    ior: float
    color: Spectrum  # Principled's and Metallic's base colour too.
    normal: Vec3  # Zero for the surface's own, as are `coat_normal` and `tangent`.
    emission_color: Spectrum  # These two serve Emission and Background too.
    emission_strength: float
    metallic: float
    alpha: float
    diffuse_roughness: float
    specular_ior_level: float
    transmission_weight: float
    coat_weight: float
    sheen_weight: float
    thin_film_thickness: float  # Nanometres.
    anisotropic: float  # These two are Glossy's and Metallic's Anisotropy and Rotation too.
    anisotropic_rotation: float
    distribution: Distribution
    specular_tint: Spectrum  # Metallic's edge tint too, and the strengths of a hair's three lobes.
    thin_wall: float  # On unless 0.
    thin_film_ior: float
    abbe_number: float  # 0 for no dispersion. Principled's is its Abbe number over its scale.
    medium: Int32  # The number of `material.seidel.medium`. Any but 0 overrides `ior` too.
    tangent: Vec3  # The long axis of an elliptical hair, and a Ray Portal's Direction too.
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
    conductor_ior: Spectrum  # Metallic's IOR.
    extinction: Spectrum  # Metallic's, or a volume's. There `color` is the part that scatters.
    # Cycles 5.3 corrected its rough diffuse and its rough thin wall. Each Blender keeps its look.
    follows_cycles_5_3: float  # On unless 0.
    # For Principled Hair, `extinction` is what it absorbs across one radius.
    radial_roughness: float  # Round a hair, where `roughness` is along it.
    tilt_rad: float  # Of a hair's scales: its Offset.
    aspect_ratio: float
    size: float  # These two are Toon's.
    smooth: float
    portal_shift: Vec3  # From the point to a Ray Portal's Position.
