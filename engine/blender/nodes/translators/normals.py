"""Nodes that bend the shading normal."""

import bpy

from ....kernels.kinds import ClosureKind
from ....kernels.nodes.instruction_set import Op, PointValue, Quantity
from ....scene.attribute_keys import AttributeKind
from ....scene.displacement.formulas import UNDISPLACED_NORMAL, UNDISPLACING
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    Operand,
    apply,
    clamp,
    combine,
    cross,
    dot,
    maximum,
    mix,
    multiply_add,
    normalize,
    point,
    select,
    substitute,
    transform,
    with_lane,
)
from ..closures import Mixture, SymbolicClosure
from ..coordinates import (
    EDGE1,
    EDGE2,
    GEOMETRIC_NORMAL,
    IS_BACKFACING,
    NORMAL,
    POSITION,
    WEIGHTS,
    attribute,
    surface_axes,
    to_object,
    to_world,
)
from ..table import translates
from ..tree import Node

# The distance in pixels between a bump's samples of height, where a node has no input for it.
FILTER_WIDTH = 0.1 if bpy.app.version >= (4, 4) else 1.0
SHORTEST_STEP = 1e-5  # Relative to the position. Any closer, heights differ by rounding alone.
# The surface that a tangent-space normal map bends, where the node has no setting for it.
_BASE_OF_OLDER_BLENDERS = "ORIGINAL" if bpy.app.version >= (5, 0) else "DISPLACED"


def _moved(value: Expression, step: Expression) -> Expression:
    """What `value` would be a step away across the surface."""
    area = dot(cross(EDGE1, EDGE2), GEOMETRIC_NORMAL)
    across = cross(GEOMETRIC_NORMAL, step) / area
    shift = combine(dot(across, EDGE2), -dot(across, EDGE1))

    def replace(each: Expression) -> Expression | None:
        if each is POSITION:
            return POSITION + step
        if each is WEIGHTS:
            return WEIGHTS + combine(-shift.x - shift.y, shift.x, shift.y)
        if each.op == Op.GENERATED:
            return apply(
                Op.GENERATED, each.inputs[0] + shift, each.inputs[1] + step, data=each.data
            )
        if each.op == Op.ATTRIBUTE and each.data.kind is not AttributeKind.TANGENT:
            return apply(Op.ATTRIBUTE, each.inputs[0] + shift, data=each.data)
        return None

    return substitute(value, replace)


def _step_length(width: Operand) -> Expression:
    return maximum(point(PointValue.FOOTPRINT) * width, dot(abs(POSITION), SHORTEST_STEP))


def _bump(height: Expression, normal: Expression, scale: Operand, width: Operand) -> Expression:
    """The normal of a height field, from its gradient across the surface (Mikkelsen 2010)."""
    across, up = surface_axes()
    distance = _step_length(width)
    height_across, height_up = (_moved(height, axis * distance) for axis in (across, up))
    if height_across is height:
        return normal
    gradient = cross(up * (height_across - height) - across * (height_up - height), normal)
    facing = dot(GEOMETRIC_NORMAL, normal)
    return normalize(normal - gradient * (scale / (distance * facing)))


@translates("Bump")
def bump(node: Node) -> Expression:
    normal, strength = node.linked("Normal", NORMAL), maximum(node["Strength"], 0)
    height = ZERO if strength is ZERO else node.linked("Height", ZERO)
    if height.is_constant:
        return normal
    scale = -node["Distance"] if node.settings.invert else node["Distance"]
    width = node["Filter Width"] if "Filter Width" in node.inputs else FILTER_WIDTH
    return normalize(mix(normal, _bump(height, normal, scale, width), strength))


def _bump_before_displacing(height: Expression) -> Expression:
    """For a mesh that has moved but kept its normals: the bump of the surface as it was.

    As in Cycles, the slope is over distances in the object's space, and a texture that goes by
    position is sampled along the displaced triangle.
    """
    way_back = attribute(*UNDISPLACING)
    steps = [axis * _step_length(FILTER_WIDTH) for axis in surface_axes()]

    def unmoved(each: Expression) -> Expression | None:
        if each is POSITION:
            return POSITION + to_world(way_back, Quantity.VECTOR)
        return each if each in steps or each.op == Op.GENERATED else None  # Those never moved.

    rise_across, rise_up = (substitute(_moved(height, s) - height, unmoved) for s in steps)
    across, up = (to_object(s, Quantity.VECTOR) + (_moved(way_back, s) - way_back) for s in steps)
    normal = to_object(NORMAL, Quantity.NORMAL)
    gradient = cross(up * rise_across - across * rise_up, normal)
    return to_world(normal - gradient / dot(cross(across, up), normal), Quantity.NORMAL)


def bumped_by_displacement(surface: Mixture, displacement: Expression, has_moved: bool) -> Mixture:
    """Puts the displaced surface's normal wherever the closures use the surface's own."""
    height = dot(displacement, NORMAL)
    normal = (
        _bump_before_displacing(height) if has_moved else _bump(height, NORMAL, 1, FILTER_WIDTH)
    )

    def bumped(closure: SymbolicClosure) -> SymbolicClosure:
        fields = {
            name: normal
            if name.endswith("normal") and value is ZERO
            else substitute(value, {NORMAL: normal}.get)
            for name, value in closure.fields
        }
        return closure._replace(fields=tuple(fields.items()))

    weights = (substitute(weight, {NORMAL: normal}.get) for weight in surface.values())
    shaders = Mixture(zip(map(bumped, surface), weights, strict=True))
    if not any(name == "normal" for closure in surface for name, _ in closure.fields):
        return shaders
    # As in Cycles, this bump is the surface itself, so it is not shadowed as a Bump node's is.
    return Mixture.of(ClosureKind.SURFACE_NORMAL, normal=normal) + shaders


def _tangent_frame(uv_map: str, normal: Expression) -> tuple[Expression, Expression]:
    tangent = attribute(AttributeKind.TANGENT, uv_map)
    return tangent, cross(normal, tangent) * tangent.w


def _may_move_vertices(node: Node) -> bool:
    return getattr(node.translation.owner, "displacement_method", "BUMP") != "BUMP"


def _in_world(normal: Expression, frame: list[Expression]) -> Expression:
    return to_world(transform(normal, frame), Quantity.NORMAL)


@translates("NormalMap")
def normal_map(node: Node) -> Expression:
    settings, strength = node.settings, node["Strength"]
    side = multiply_add(IS_BACKFACING, -2, 1)
    bent = multiply_add(node["Color"], 2, -1)
    if getattr(settings, "convention", "") == "DIRECTX":
        bent *= (1, -1, 1)
    if settings.space == "TANGENT":
        smooth = apply(Op.MESH_NORMAL)
        smooth = normalize(smooth) if bpy.app.version >= (5, 0) else smooth
        flat = to_object(GEOMETRIC_NORMAL * side, Quantity.NORMAL)
        normal = select(dot(smooth, smooth), smooth, flat)
        weakened = bent
        if strength is not ONE:
            weakened = with_lane(bent * strength, 2, mix(1, bent.z, clamp(strength)))
        tangent, bitangent = _tangent_frame(settings.uv_map, normal)
        if not _may_move_vertices(node):
            return _in_world(weakened, [tangent, bitangent, normal]) * side

        original = attribute(*UNDISPLACED_NORMAL)  # Zero if the mesh is flat, or has not moved.
        if getattr(settings, "base", _BASE_OF_OLDER_BLENDERS) == "DISPLACED":
            lifted = normalize(tangent - original * (dot(tangent, normal) / dot(original, normal)))
            frame = [lifted, cross(normal, lifted) * tangent.w, normal]
            return _in_world(weakened, frame) * side
        on_original = _in_world(bent, [*_tangent_frame(settings.uv_map, original), original]) * side
        return select(
            dot(original, original),
            normalize(mix(NORMAL, on_original, maximum(strength, 0))),
            _in_world(weakened, [tangent, bitangent, normal]) * side,
        )
    if settings.space.startswith("BLENDER"):
        bent *= (1, -1, -1)
    bent = to_world(bent, Quantity.NORMAL) if settings.space.endswith("OBJECT") else normalize(bent)
    return normalize(mix(NORMAL, bent * side, maximum(strength, 0)))


@translates("Displacement")
def displacement(node: Node) -> Expression:
    normal = node.linked("Normal", NORMAL)
    height = (node["Height"] - node["Midlevel"]) * node["Scale"]
    if node.settings.space == "WORLD":
        return normal * height
    normal = to_object(normal, Quantity.NORMAL)
    if _may_move_vertices(node):  # With the conversion last, it is plain that placing is no matter.
        return to_world(normal * height, Quantity.VECTOR)
    return to_world(normal, Quantity.VECTOR) * height


@translates("VectorDisplacement")
def vector_displacement(node: Node) -> Expression:
    offset = (node["Vector"] - node["Midlevel"]) * node["Scale"]
    if node.settings.space == "TANGENT":
        normal = to_object(NORMAL, Quantity.NORMAL)
        tangent, bitangent = _tangent_frame("", normal)
        offset = transform(offset, [tangent, normal, normalize(bitangent)])
    return offset if node.settings.space == "WORLD" else to_world(offset, Quantity.VECTOR)
