"""A material's displacement, as a formula for the offset in the mesh's own space."""

from ...kernels.kinds import ClosureKind
from ...kernels.nodes.instruction_set import Op, PointValue, Quantity
from ..attribute_keys import AttributeKey, AttributeKind
from ..materials.description import MaterialDescription
from ..materials.expressions import Expression, apply, in_order

# What a displaced mesh carries for its materials: the way back from each vertex to where it was,
# and the normals that it had there.
UNDISPLACING = AttributeKey(AttributeKind.NAMED, ".undisplacing")
UNDISPLACED_NORMAL = AttributeKey(AttributeKind.NAMED, ".undisplaced_normal")
# The directions in which to displace the vertices of a subdivided mesh that has flat faces.
SMOOTH_NORMAL = AttributeKey(AttributeKind.NAMED, ".smooth_normal")

_READ_ONLY_THE_MESH = {Op.ATTRIBUTE, Op.MESH_NORMAL}
# A value in the world that each conversion takes back to what the mesh stores.
_UNDONE = {(Quantity.POINT, PointValue.POSITION), (Quantity.NORMAL, PointValue.NORMAL)}


def describe_displacement(name: str, offset_in_world: Expression) -> MaterialDescription:
    """A material that emits the offset, so that the node interpreter can run it."""
    offset = _in_mesh_space(offset_in_world)
    return MaterialDescription(name, [(ClosureKind.EMISSION, {"emission_color": offset})])


def depends_on_placement(displacement: MaterialDescription) -> bool:
    """Whether it may change when its object moves, or differ between objects with one mesh."""
    roots = (fields["emission_color"] for _, fields in displacement.inputs)
    return any(
        each.op is not None and each.op > Op.IMAGE and each.op not in _READ_ONLY_THE_MESH
        for each in in_order(roots, _undoes_placement)
        if not _undoes_placement(each)
    )


def _in_mesh_space(offset: Expression) -> Expression:
    """The nodes mostly end by converting to the world. Taking that off again leaves no trace."""
    if offset.op == Op.TO_WORLD and offset.mode == Quantity.VECTOR:
        return offset.inputs[0]
    return apply(Op.TO_OBJECT, offset, mode=Quantity.VECTOR)


def _undoes_placement(value: Expression) -> bool:
    if value.op == Op.GENERATED:
        shift, position = value.inputs
        return shift.is_constant and (position.op, position.mode) == (Op.POINT, PointValue.POSITION)
    if value.op != Op.TO_OBJECT:
        return False
    return value.inputs[0].op == Op.POINT and (value.mode, value.inputs[0].mode) in _UNDONE
