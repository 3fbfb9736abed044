"""Nodes that build, split and move vectors."""

from ....kernels.nodes.instruction_set import Op, Quantity
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    Operand,
    apply,
    combine,
    cos,
    cross,
    dot,
    expression,
    normalize,
    select,
    sin,
    transform,
)
from ..coordinates import to_object, to_world
from ..table import translates
from ..tree import Node, own_value

AXES = {"X": expression((1, 0, 0)), "Y": expression((0, 1, 0)), "Z": expression((0, 0, 1))}


def _turn(vector: Expression, axis: Operand, angle: Expression) -> Expression:
    """Rodrigues' rotation about a unit axis."""
    if angle is ZERO:
        return vector
    along = dot(axis, vector) * axis
    return along + (vector - along) * cos(angle) + cross(axis, vector) * sin(angle)


def _turn_by_euler(vector: Expression, angles: Expression, invert: bool = False) -> Expression:
    if angles is ZERO:
        return vector
    if angles.is_constant and not vector.is_constant:
        return transform(vector, [_turn_by_euler(axis, angles, invert) for axis in AXES.values()])
    turns = [(axis, angles.lane(index)) for index, axis in enumerate(AXES.values())]
    for axis, angle in reversed(turns) if invert else turns:
        vector = _turn(vector, axis, -angle if invert else angle)
    return vector


def _mapped(
    vector: Expression, kind: str, location: Expression, angles: Expression, scale: Expression
) -> Expression:
    if kind == "TEXTURE":
        return _turn_by_euler(vector - location, angles, invert=True) / scale
    if kind == "NORMAL":
        return normalize(_turn_by_euler(vector / scale, angles))
    return _turn_by_euler(vector * scale, angles) + (location if kind == "POINT" else 0)


def own_mapping(node: Node, vector: Expression) -> Expression:
    """Applies the mapping that a texture node keeps in the editor's sidebar."""
    own = node.settings.texture_mapping
    picks = [
        [float(own_axis == axis) for own_axis in (own.mapping_x, own.mapping_y, own.mapping_z)]
        for axis in AXES
    ]
    placement = (expression(value[:]) for value in (own.translation, own.rotation, own.scale))
    return _mapped(transform(vector, picks), own.vector_type, *placement)


def texture_vector(node: Node, default: Expression) -> Expression:
    return own_mapping(node, node.linked("Vector", default))


@translates("Mapping")
def mapping(node: Node) -> Expression:
    kind = node.settings.vector_type
    return _mapped(node["Vector"], kind, node["Location"], node["Rotation"], node["Scale"])


@translates("VectorRotate")
def vector_rotate(node: Node) -> Expression:
    kind, invert, centre = node.settings.rotation_type, node.settings.invert, node["Center"]
    vector = node["Vector"] - centre
    if kind == "EULER_XYZ":
        return _turn_by_euler(vector, node["Rotation"], invert) + centre
    axis = normalize(node["Axis"]) if kind == "AXIS_ANGLE" else AXES[kind[0]]
    angle = node["Angle"] * select(dot(axis, axis), -ONE if invert else ONE, 0)
    return _turn(vector, axis, angle) + centre


@translates("VectorTransform")
def vector_transform(node: Node) -> Expression:
    source, target = node.settings.convert_from, node.settings.convert_to
    vector, quantity = node["Vector"], Quantity[node.settings.vector_type]
    if source == target:
        return vector
    if source == "OBJECT":
        vector = to_world(vector, quantity)
    elif source == "CAMERA":
        vector = apply(Op.FROM_CAMERA, vector, mode=quantity)
    if target == "OBJECT":
        vector = to_object(vector, quantity)
    elif target == "CAMERA":
        vector = apply(Op.TO_CAMERA, vector, mode=quantity)
    return normalize(vector) if quantity == Quantity.NORMAL else vector


@translates("Normal")
def normal(node: Node) -> Expression:
    direction = normalize(own_value(node.settings.outputs[0]))
    return dot(direction, normalize(node["Normal"])) if node.output == "Dot" else direction


@translates("CombineXYZ")
def combine_xyz(node: Node) -> Expression:
    return combine(node["X"], node["Y"], node["Z"])


@translates("SeparateXYZ")
def separate_xyz(node: Node) -> Expression:
    return node["Vector"].lane("XYZ".index(node.output))
