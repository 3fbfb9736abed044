"""Expressions for the point being shaded, which several nodes share."""

from ...kernels.nodes.instruction_set import Op, PointValue, Quantity
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.materials.expressions import (
    Expression,
    Operand,
    apply,
    cross,
    dot,
    normalize,
    point,
    select,
    transform,
)

POSITION, NORMAL = point(PointValue.POSITION), point(PointValue.NORMAL)
GEOMETRIC_NORMAL, OUTGOING = point(PointValue.GEOMETRIC_NORMAL), point(PointValue.OUTGOING)
EDGE1, EDGE2 = point(PointValue.EDGE1), point(PointValue.EDGE2)
WEIGHTS, IS_BACKFACING = point(PointValue.WEIGHTS), point(PointValue.IS_BACKFACING)
IS_CURVE, IS_SPHERE = point(PointValue.PRIMITIVE).x, point(PointValue.PRIMITIVE).y
RADIUS = point(PointValue.PRIMITIVE).z
# For each axis, the matrix that turns a position into a direction around that axis.
RADIAL_AXES = {
    "X": ((0, 0, 0), (0, 0, 1), (0, -1, 0)),
    "Y": ((0, 0, 1), (0, 0, 0), (-1, 0, 0)),
    "Z": ((0, 1, 0), (-1, 0, 0), (0, 0, 0)),
}
# Mesh data that the export computes when it is asked for. Blender keeps attribute names that start
# with a dot for internal use, so these cannot clash with a user's.
POINTINESS = AttributeKey(AttributeKind.NAMED, ".pointiness")
ISLAND_NUMBER = AttributeKey(AttributeKind.NAMED, ".island")
SPHERE_CENTRE = AttributeKey(AttributeKind.NAMED, ".centre")
# Cycles' Attribute node knows these too, by the same names.
INTERCEPT = AttributeKey(AttributeKind.NAMED, "curve_intercept")
STRAND_LENGTH = AttributeKey(AttributeKind.NAMED, "curve_length")
STRAND_RANDOM = AttributeKey(AttributeKind.NAMED, "curve_random")
SPHERE_RANDOM = AttributeKey(AttributeKind.NAMED, "point_random")


def to_object(value: Operand, quantity: Quantity = Quantity.POINT) -> Expression:
    return apply(Op.TO_OBJECT, value, mode=quantity)


def to_world(value: Operand, quantity: Quantity = Quantity.POINT) -> Expression:
    return apply(Op.TO_WORLD, value, mode=quantity)


def attribute(kind: AttributeKind, name: str = "") -> Expression:
    return apply(Op.ATTRIBUTE, 0, data=AttributeKey(kind, name))


def instance_attribute(kind: AttributeKind, name: str) -> Expression:
    return apply(Op.INSTANCE_ATTRIBUTE, data=AttributeKey(kind, name))


GENERATED = apply(Op.GENERATED, 0, POSITION, data=AttributeKey(AttributeKind.UNDEFORMING))


def surface_axes() -> tuple[Expression, Expression]:
    """The two directions in the triangle's plane along which Cycles takes differences."""
    across = cross(1, GEOMETRIC_NORMAL)
    across = normalize(select(dot(across, across) > 1e-8, across, (0, 1, -1)))
    return across, cross(GEOMETRIC_NORMAL, across)


def along_surface(object_direction: Expression) -> Expression:
    """A direction in object space, as a unit vector in the world at right angles to the normal."""
    direction = to_world(object_direction, Quantity.NORMAL)
    return cross(NORMAL, normalize(cross(direction, NORMAL)))


def radial_tangent(axis: str) -> Expression:
    return along_surface(transform(GENERATED - 0.5, RADIAL_AXES[axis]))
