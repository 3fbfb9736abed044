"""What a material reads from the voxel grids of the object that a point is inside."""

from ...compiler import Array, Float4, Vec3, inline, kernel, local, noinline, sqrt, with_lane
from ..vector_math import Transform, length, normalize, transform_direction, transform_point
from .tables import Geometry, Instance, ShadingPoint, instance_at, mesh_of
from .voxels import Grid, Voxels, cubic_value, greatest_value, linear_value

_LEAST_WEIGHT = 1e-6  # A premultiplied colour with less is not divided by it.


@inline
def density_scale(geometry: Geometry, instance: int) -> float:
    """The factor on all of a volume's coefficients, emission included.

    In Cycles' object space, scaling an object leaves its optical depth alone along the diagonal.
    """
    voxels = mesh_of(geometry, instance).voxels
    if len(voxels) == 0 or not voxels[0].is_density_in_object_space:
        return 1.0
    diagonal = transform_direction(geometry.instances[instance].to_world, normalize(Vec3(1.0)))
    return 1 / length(diagonal)


@kernel
def _vector_at(channels: Array[Grid], position: Vec3) -> Vec3:
    x, y = linear_value(channels[0], position), linear_value(channels[1], position)
    return Vec3(x, y, linear_value(channels[2], position))


@inline
def _traced_back(voxels: Voxels, position: Vec3, time: float) -> Vec3:
    """Where the smoke at a position and a time lies in the grids (Kim and Ko 2007).

    The velocity is carried along as the smoke is, so it is traced back first.
    """
    span = (time - voxels.still_time) * voxels.velocity_scale
    source = position - _vector_at(voxels.velocity, position) * span
    return position - _vector_at(voxels.velocity, source) * span


@inline
def _reach_of_unit_ball(x: Vec3, y: Vec3, z: Vec3) -> Vec3:
    """Half the size of the box around a unit ball whose axes have been mapped to these."""
    return sqrt(x * x + y * y + z * z)


@kernel
def _greatest_near(
    voxels: Voxels, grid: Grid, to_object: Transform, position: Vec3, distance: float
) -> float:
    """At any time. `position` is in the mesh's space, and `distance` in the world's."""
    to_index = grid.to_index
    per_world_unit = _reach_of_unit_ball(
        transform_direction(to_index, to_object.x_axis),
        transform_direction(to_index, to_object.y_axis),
        transform_direction(to_index, to_object.z_axis),
    )
    per_mesh_unit = _reach_of_unit_ball(to_index.x_axis, to_index.y_axis, to_index.z_axis)
    reach = per_world_unit * distance + per_mesh_unit * voxels.longest_move
    return greatest_value(grid, position, reach, voxels.is_cubic)


@noinline
def volume_attribute(geometry: Geometry, point: ShadingPoint, key: int) -> Float4:
    """A number fills x, y and z. w is 1 if there is such a grid; otherwise all four are 0.

    With a footprint, each lane is at least the greatest value within that distance.
    """
    holder = mesh_of(geometry, point.instance).voxels
    if len(holder) == 0 or len(holder[0].attributes[key].channels) == 0:
        return Float4(0.0)
    voxels = holder[0]
    channels, is_bound = voxels.attributes[key].channels, point.footprint > 0
    if is_bound and len(channels) == 4:
        return Float4(1.0)  # The peaks of a premultiplied colour say nothing of the colour.
    to_object = instance_at(geometry, point.instance, point.time, local(Instance)).to_object
    position = transform_point(to_object, point.position)
    if len(voxels.velocity) > 0 and not is_bound:
        position = _traced_back(voxels, position, point.time)

    result = Float4(0.0)
    for lane in range(len(channels)):
        if is_bound:
            value = _greatest_near(voxels, channels[lane], to_object, position, point.footprint)
        elif voxels.is_cubic:
            value = cubic_value(channels[lane], position)
        else:
            value = linear_value(channels[lane], position)
        result = Float4(value) if lane == 0 else with_lane(result, lane, value)
    if len(channels) == 4 and result.w > _LEAST_WEIGHT:
        result = result / result.w
    return with_lane(result, 3, 1.0)
