"""The Attribute, Color Attribute and Volume Info nodes."""

from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    average,
    expression,
    with_lane,
)
from ..coordinates import GENERATED, ISLAND_NUMBER, POINTINESS, attribute, instance_attribute
from ..table import translates
from ..tree import Node

POINTINESS_VALUE = attribute(*POINTINESS).x
RANDOM_PER_ISLAND = attribute(*ISLAND_NUMBER).x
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


def geometry_attribute(node: Node, name: str, is_wanted_as_number: bool) -> Expression:
    if (standard := _standard_value(name)) is not None:
        return with_lane(standard, 3, 1)
    if is_wanted_as_number and node.translation.surroundings().has_2d_attribute(name):
        return attribute(AttributeKind.FACTOR, name)
    return attribute(AttributeKind.NAMED, name)


def _value(node: Node, kind: str, name: str) -> Expression | None:
    translation = node.translation
    if kind == "VIEW_LAYER":
        return expression(translation.surroundings().view_layer_property(name))
    if not name or (translation.is_world and (kind, name) != ("GEOMETRY", "generated")):
        return None
    if kind != "GEOMETRY":
        return instance_attribute(AttributeKind[kind], name)
    return geometry_attribute(node, name, node.output == "Fac")


@translates("Attribute")
def named_attribute(node: Node) -> dict[str, Expression]:
    value = _value(node, node.settings.attribute_type, node.settings.attribute_name)
    if value is None:
        return {"Color": ZERO, "Vector": ZERO, "Fac": ZERO, "Alpha": ONE}
    return {"Color": value, "Vector": value, "Fac": average(value), "Alpha": value.w}


@translates("VolumeInfo")
def volume_info(_node: Node) -> dict[str, Expression]:
    def grid(name: str) -> Expression:
        return attribute(AttributeKind.NAMED, name)

    numbers = {name.title(): average(grid(name)) for name in ("density", "flame", "temperature")}
    return {"Color": grid("color"), **numbers}


@translates("VertexColor")
def color_attribute(node: Node) -> dict[str, Expression]:
    color = attribute(AttributeKind.COLOR, node.settings.layer_name)
    return {"Color": color, "Alpha": color.w}
