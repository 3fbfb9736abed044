"""The inputs of one shader node: what a node tree boils down to, and what a BSDF is built from."""

from .backend import Int32, Struct, Vec3
from .kinds import ShaderKind


class Shader(Struct):
    """Fields are named after Blender's sockets. A material is a weighted sum of these."""

    kind: ShaderKind
    weight: float  # From the Mix Shaders above it.
    roughness: float
    ior: float
    color: Vec3  # Principled's and Metallic's base colour too.
    normal: Vec3  # Zero for the surface's own, as are `coat_normal` and `tangent`.
    emission_color: Vec3  # These two serve Emission and Background too.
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
    distribution: Int32  # 0 multiple-scattering GGX, 1 GGX, 2 Beckmann, 3 Ashikhmin-Shirley.
    specular_tint: Vec3  # Metallic's edge tint too.
    tangent: Vec3
    coat_tint: Vec3
    coat_normal: Vec3
    sheen_tint: Vec3
    coat_roughness: float
    coat_ior: float
    sheen_roughness: float
    thin_film_ior: float
    abbe_number: float  # 0 for no dispersion. Principled's is its Abbe number over its scale.
    medium: Int32  # The number of `material.seidel.medium`. Any but 0 overrides `ior` too.
