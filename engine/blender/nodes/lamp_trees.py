"""A light's node tree, made to read the lamp where a material's would read a mesh and its object.

The values are those that Cycles gives on each type of lamp.
"""

import math
from typing import Any, NamedTuple

from ...kernels.kinds import ClosureKind
from ...kernels.nodes.instruction_set import (
    MAX_LAMP_PROPERTIES,
    LampValue,
    Op,
    PointValue,
    Quantity,
)
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.description import Color
from ...scene.materials.description import MaterialDescription
from ...scene.materials.estimates import emission_of
from ...scene.materials.expressions import (
    ZERO,
    Expression,
    apply,
    arctan2,
    combine,
    dot,
    length,
    normalize,
    select,
    substitute,
    transform,
    with_lane,
)
from .coordinates import IS_BACKFACING, NORMAL, OUTGOING, POSITION

_EMITTING = ClosureKind.EMISSION, ClosureKind.PRINCIPLED
_UV_KEYS = AttributeKey(AttributeKind.UV), AttributeKey(AttributeKind.NAMED, "uv")


class LampTree(NamedTuple):
    """A factor on a light's strength. It is either a plain colour or nodes to be run."""

    tint: Color = (1.0, 1.0, 1.0)
    nodes: MaterialDescription | None = None
    # The Object Info and Attribute outputs that each of its lamps gives in `Lamp.properties`.
    properties: tuple[Expression, ...] = ()
    remarks: tuple[str, ...] = ()


def lamp_tree(light: Any, material: MaterialDescription, remarks: tuple[str, ...]) -> LampTree:
    """`material` is the light's tree, translated as if it were on a mesh."""
    reader = _LampReader(light)
    closures = [
        (kind, {name: reader.rewritten(value) for name, value in fields.items()})
        for kind, fields in material.inputs
        if kind in _EMITTING
    ]
    nodes = MaterialDescription(material.name, closures)
    rgb, is_constant = emission_of(nodes)
    if is_constant:
        return LampTree(tuple(rgb.tolist()), remarks=remarks)
    if len(reader.properties) > MAX_LAMP_PROPERTIES:
        remarks += (
            f"a lamp's nodes read {MAX_LAMP_PROPERTIES} of its properties: the rest give 0",
        )
    properties = tuple(reader.properties[:MAX_LAMP_PROPERTIES])
    return LampTree(nodes=nodes, properties=properties, remarks=remarks)


def _lamp_value(row: int) -> Expression:
    return apply(Op.LAMP, mode=row)


def _change_space(value: Expression, to_world: bool, quantity: int = Quantity.POINT) -> Expression:
    # Normals change by the transpose of the inverse.
    is_forward = to_world != (quantity == Quantity.NORMAL)
    first = LampValue.TO_WORLD if is_forward else LampValue.TO_OBJECT
    *axes, origin = (_lamp_value(first + column) for column in range(4))
    if quantity == Quantity.NORMAL:
        return normalize(combine(*(dot(axis, value) for axis in axes)))
    return transform(value, axes, origin if quantity == Quantity.POINT else 0)


def _centred_uv(light: Any) -> Expression:
    """From -0.5 to 0.5 across an area, a spot's cone or a sun's disc, or all round a point."""
    if light.type == "AREA":
        height = light.size if light.shape in {"SQUARE", "DISK"} else light.size_y
        return _change_space(POSITION, to_world=False) / (light.size, height)
    if light.type == "POINT":
        outward = select(IS_BACKFACING, -NORMAL, NORMAL)
        own = _change_space(outward, False, Quantity.VECTOR)
        latitude = arctan2(own.z, length(own * (1, 1, 0)))
        return combine(arctan2(own.x, own.y) / -math.tau, latitude / math.pi)
    own = _change_space(OUTGOING, False, Quantity.VECTOR)
    if light.type == "SPOT":
        return own / (own.z * (-2 * math.tan(light.spot_size / 2)))
    forward = normalize(-_lamp_value(LampValue.TO_WORLD + 2))
    return own / (length(OUTGOING + forward) * (-2 * math.sin(light.angle / 4)))


class _LampReader:
    def __init__(self, light: Any) -> None:
        self._uv = with_lane(with_lane(_centred_uv(light) + 0.5, 2, 0), 3, 1)
        self.properties: list[Expression] = []

    def rewritten(self, value: Expression) -> Expression:
        return substitute(value, self._replacement)

    def _replacement(self, each: Expression) -> Expression | None:
        match each.op:
            case Op.TO_OBJECT | Op.TO_WORLD:
                value = self.rewritten(each.inputs[0])
                return _change_space(value, each.op == Op.TO_WORLD, each.mode)
            case Op.GENERATED:
                return _change_space(self.rewritten(each.inputs[1]), to_world=False)
            case Op.ATTRIBUTE:
                absent = with_lane(ZERO, 3, each.data.kind is AttributeKind.NAMED)
                return self._uv if each.data in _UV_KEYS else absent
            case Op.OBJECT | Op.INSTANCE_ATTRIBUTE:
                return self._property(each)
            case Op.POINT if each.mode == PointValue.WEIGHTS:
                return self._uv
            case Op.POINT if each.mode == PointValue.RAY_LENGTH:
                return _lamp_value(LampValue.DISTANCE)
            case Op.POINT if each.mode in (PointValue.RAY_KINDS, PointValue.RAY_FLAGS):
                return ZERO  # To Cycles, no kind of ray ever reaches a lamp.
        return None

    def _property(self, each: Expression) -> Expression:
        if each not in self.properties:
            self.properties.append(each)
        index = self.properties.index(each)
        return _lamp_value(LampValue.PROPERTIES + index) if index < MAX_LAMP_PROPERTIES else ZERO
