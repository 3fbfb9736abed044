"""The Attribute and Color Attribute nodes."""

from ....kernels.nodes.instruction_set import Op
from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    apply,
    average,
    expression,
    with_lane,
)
from ..coordinates import GENERATED, ISLAND_NUMBER, POINTINESS, attribute, instance_attribute
from ..table import translates
from ..tree import Node

POINTINESS_VALUE = attribute(*POINTINESS).x
RANDOM_PER_ISLAND = apply(Op.HASH, attribute(*ISLAND_NUMBER), mode=1).x
# Names under which Cycles' Attribute node gives the outputs of other nodes.
STANDARD_VALUES = {
    "generated": GENERATED,
    "pointiness": POINTINESS_VALUE,
    "random_per_island": RANDOM_PER_ISLAND,
}


def _standard_value(name: str) -> Expression | None:
    uv_map, _, ending = name.rpartition(".")
    tangent = attribute(AttributeKind.TANGENT, uv_map)
    tangents = {"tangent": tangent, "tangent_sign": tangent.w}
    return tangents.get(ending.removeprefix("undisplaced_"), STANDARD_VALUES.get(name))


def _value(node: Node, kind: str, name: str) -> Expression | None:
    translation = node.translation
    if kind == "VIEW_LAYER":
        return expression(translation.surroundings().view_layer_property(name))
    if not name or (translation.is_world and (kind, name) != ("GEOMETRY", "generated")):
        return None
    if kind != "GEOMETRY":
        return instance_attribute(AttributeKind[kind], name)
    if (standard := _standard_value(name)) is not None:
        return with_lane(standard, 3, 1)
    if node.output == "Fac" and translation.surroundings().has_2d_attribute(name):
        return attribute(AttributeKind.FACTOR, name)
    return attribute(AttributeKind.NAMED, name)


@translates("Attribute")
def named_attribute(node: Node) -> dict[str, Expression]:
    value = _value(node, node.settings.attribute_type, node.settings.attribute_name)
    if value is None:
        return {"Color": ZERO, "Vector": ZERO, "Fac": ZERO, "Alpha": ONE}
    return {"Color": value, "Vector": value, "Fac": average(value), "Alpha": value.w}


@translates("VertexColor")
def color_attribute(node: Node) -> dict[str, Expression]:
    color = attribute(AttributeKind.COLOR, node.settings.layer_name)
    return {"Color": color, "Alpha": color.w}
