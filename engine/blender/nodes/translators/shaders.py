"""Shader nodes: those whose output is a mixture of closures."""

import bpy

from ....kernels.closure import Distribution, MetalFresnel, SubsurfaceMethod
from ....kernels.kinds import ClosureKind
from ....kernels.nodes.instruction_set import PointValue
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    Operand,
    clamp,
    expression,
    maximum,
    point,
)
from ..closures import Mixture
from ..coordinates import NORMAL, POSITION, radial_tangent
from ..table import translates
from ..tree import Node, Scope

# The nodes that need no more than the tables below.
PLAIN_NODES = {
    "BsdfDiffuse": ClosureKind.DIFFUSE,
    "BsdfAnisotropic": ClosureKind.GLOSSY,
    "BsdfGlass": ClosureKind.GLASS,
    "BsdfRefraction": ClosureKind.REFRACTION,
    "BsdfTransparent": ClosureKind.TRANSPARENT,
    "BsdfTranslucent": ClosureKind.TRANSLUCENT,
    "BsdfSheen": ClosureKind.SHEEN,
    "Holdout": ClosureKind.HOLDOUT,
}
# The `Closure` field for each socket.
FIELDS = {"Base Color": "color", "IOR": "ior", "Edge Tint": "specular_tint"} | {
    name: name.lower().replace(" ", "_")
    for name in ("Color", "Roughness", "Metallic", "Alpha", "Diffuse Roughness", "Specular Tint",
                 "Specular IOR Level", "Transmission Weight", "Emission Strength")
}  # fmt: skip
# Groups of sockets, and their fields. A group is translated only if its first socket is not zero.
OPTIONAL_FIELDS = (
    {"Emission Strength": "emission_strength", "Emission Color": "emission_color"},
    {"Anisotropy": "anisotropic", "Rotation": "anisotropic_rotation"},
    {"Anisotropic": "anisotropic", "Anisotropic Rotation": "anisotropic_rotation"},
    {"Thin Wall": "thin_wall", "Subsurface Weight": "subsurface_weight",
     "Subsurface Anisotropy": "subsurface_anisotropy"},
    {"Thin Film Thickness": "thin_film_thickness", "Thin Film IOR": "thin_film_ior"},
    {"Sheen Weight": "sheen_weight", "Sheen Roughness": "sheen_roughness",
     "Sheen Tint": "sheen_tint"},
    {"Coat Weight": "coat_weight", "Coat Roughness": "coat_roughness", "Coat IOR": "coat_ior",
     "Coat Tint": "coat_tint"},
)  # fmt: skip
GLTF_GROUP = "glTF Material Output"
GLTF_ABBE_SCALE = 20  # KHR_materials_dispersion stores 20 over the Abbe number.


def _direction(node: Node, socket: str) -> Expression:
    """Zero stands for the surface's own normal."""
    direction = node.linked(socket, ZERO)
    return ZERO if direction is NORMAL else direction


def _fields(node: Node) -> dict[str, Expression]:
    fields = {field: node[socket] for socket, field in FIELDS.items() if socket in node.inputs}
    for group in OPTIONAL_FIELDS:
        if node[next(iter(group))] is not ZERO:
            fields |= {field: node[socket] for socket, field in group.items()}
    fields["normal"] = _direction(node, "Normal")
    if "coat_weight" in fields:
        fields["coat_normal"] = _direction(node, "Coat Normal")
    if "anisotropic" in fields:
        fields["tangent"] = node.linked("Tangent", radial_tangent("Z"))
    if bpy.app.version >= (5, 3):
        fields["follows_cycles_5_3"] = expression(1)
    distribution = Distribution[getattr(node.settings, "distribution", "MULTI_GGX")]
    return fields | {"distribution": expression(distribution)}


def _gltf_dispersion(node: Node) -> Expression:
    """Blender's glTF importer keeps dispersion in a group node that is linked to nothing."""
    tree = node.translation.owner.node_tree
    for each in tree.nodes:
        group = getattr(each, "node_tree", None)
        if group and group.name.startswith(GLTF_GROUP) and "Dispersion" in each.inputs:
            return Node(node.translation, Scope(tree), each)[each.inputs["Dispersion"].identifier]
    return ZERO


def _dispersion(node: Node) -> dict[str, Operand]:
    settings = getattr(node.translation.owner, "seidel", None)
    if node.translation.owner.id_type != "MATERIAL" or settings is None:
        return {}
    abbe_number, scale = settings.abbe_number, node["Transmission Dispersion Scale"]
    if not abbe_number and scale is not ZERO:
        abbe_number = node["Transmission Dispersion Abbe Number"] / clamp(scale)
    elif not abbe_number:
        abbe_number = GLTF_ABBE_SCALE / maximum(_gltf_dispersion(node), 0)  # Here x / 0 is 0.
    medium = settings.bl_rna.properties["medium"].enum_items[settings.medium].value
    return {"abbe_number": abbe_number, "medium": medium}


@translates(*PLAIN_NODES)
def plain_node(node: Node) -> Mixture:
    kind = PLAIN_NODES[node.settings.bl_idname.removeprefix("ShaderNode")]
    refracts = kind in (ClosureKind.GLASS, ClosureKind.REFRACTION)
    return Mixture.of(kind, **_fields(node), **(_dispersion(node) if refracts else {}))


def _subsurface_method(name: str) -> SubsurfaceMethod:
    """Blender 5.2 gave the name Random Walk to a new method."""
    is_legacy = name == "RANDOM_WALK" and bpy.app.version < (5, 2)
    return SubsurfaceMethod.RANDOM_WALK_LEGACY if is_legacy else SubsurfaceMethod[name]


@translates("BsdfPrincipled")
def principled(node: Node) -> Mixture:
    fields = _fields(node)
    if node["Subsurface Weight"] is not ZERO and node["Subsurface Scale"] is not ZERO:
        fields |= {
            "subsurface_weight": node["Subsurface Weight"],
            "subsurface_ior": node["Subsurface IOR"],
            "subsurface_anisotropy": node["Subsurface Anisotropy"],
            "subsurface_radius": node["Subsurface Radius"] * node["Subsurface Scale"],
            "subsurface_method": expression(_subsurface_method(node.settings.subsurface_method)),
        }
    dispersion = {} if fields["transmission_weight"] is ZERO else _dispersion(node)
    return Mixture.of(ClosureKind.PRINCIPLED, **fields, **dispersion)


@translates("BsdfMetallic")
def metallic(node: Node) -> Mixture:
    fields = _fields(node)
    fields["conductor_ior"], fields["extinction"] = fields.pop("ior"), node["Extinction"]
    fresnel_type = MetalFresnel[node.settings.fresnel_type]
    return Mixture.of(ClosureKind.METALLIC, **fields, fresnel_type=fresnel_type)


@translates("Emission", "Background")
def emission(node: Node) -> Mixture:
    strength = node["Strength"]
    color = ZERO if strength is ZERO else node["Color"]
    return Mixture.of(ClosureKind.EMISSION, emission_color=color, emission_strength=strength)


@translates("MixShader")
def mix_shader(node: Node) -> Mixture:
    factor = clamp(node["Fac"])
    first = Mixture() if factor is ONE else node.mixture("Shader").scaled(1 - factor)
    return first if factor is ZERO else first + node.mixture("Shader_001").scaled(factor)


@translates("AddShader")
def add_shader(node: Node) -> Mixture:
    return node.mixture("Shader") + node.mixture("Shader_001")


def with_opaque_shadows(surface: Mixture) -> Mixture:
    """For a material whose Transparent Shadows are off."""
    is_shadow_ray, result = point(PointValue.RAY_FLAGS).x, Mixture()
    for closure, weight in surface.items():
        fields = dict(closure.fields)
        if closure.kind == ClosureKind.TRANSPARENT:
            weight *= 1 - is_shadow_ray
        elif fields.get("alpha", ONE) is not ONE:
            fields["alpha"] = maximum(fields["alpha"], is_shadow_ray)
        result += Mixture.of(closure.kind, **fields).scaled(weight)
    return result


@translates("SubsurfaceScattering")
def subsurface(node: Node) -> Mixture:
    return Mixture.of(
        ClosureKind.SUBSURFACE,
        color=node["Color"],
        normal=_direction(node, "Normal"),
        roughness=node["Roughness"] if "Roughness" in node.inputs else 1,
        subsurface_ior=node["IOR"],
        subsurface_anisotropy=node["Anisotropy"],
        subsurface_radius=node["Radius"] * node["Scale"],
        subsurface_method=_subsurface_method(node.settings.falloff),
    )


@translates("BsdfToon")
def toon(node: Node) -> Mixture:
    kind = ClosureKind[f"{node.settings.component}_TOON"]
    return Mixture.of(kind, **_fields(node), size=node["Size"], smooth=node["Smooth"])


@translates("BsdfRayPortal")
def ray_portal(node: Node) -> Mixture:
    shift = node["Position"] - POSITION if node.is_linked("Position") else ZERO
    return Mixture.of(
        ClosureKind.RAY_PORTAL, color=node["Color"], portal_shift=shift, tangent=node["Direction"]
    )
