"""Sums up lights into the nodes of the light tree, from the leaves to the root."""

from ...compiler import (
    Array,
    Int32,
    Struct,
    Vec3,
    entry,
    kernel,
    local_array,
    maximum,
    minimum,
    noinline,
    with_lane,
)
from ..geometry.surface import world_vertices
from ..geometry.tables import Geometry, material_of, mesh_of
from ..vector_math import FAR, ZERO, cross, length, normalize, safe_sqrt
from .tables import Light, LightNode

# The weight of the back faces of a closed mesh. They can light only the points inside it.
_HIDDEN_SHARE = 0.03


class Cluster(Struct):
    """What the tree knows of a light, or of several."""

    lower: Vec3
    upper: Vec3
    axis: Vec3  # A unit vector, or zero.
    directed: Vec3  # The sum of axis times peak intensity.
    radius: float  # About the middle of the box.
    peak_intensity: float
    mean_intensity: float  # Over all directions.
    slack: float  # The longest chord from the axis to a member's axis; 2 if light goes everywhere.
    cutoff: float  # The cosine at which a spot ends, where that is positive.
    back_share: float
    has_lamp: bool


@kernel
def _merge(merged: Cluster, members: Array[Cluster], count: int) -> None:
    lower, upper, directed, mean, has_lamp = Vec3(FAR), Vec3(-FAR), ZERO, 0.0, False
    for index in range(count):
        member = members[index]
        lower, upper = minimum(lower, member.lower), maximum(upper, member.upper)
        directed += member.directed
        mean += member.mean_intensity
        has_lamp |= member.has_lamp
    axis, centre = normalize(directed), (lower + upper) * 0.5
    slack, back_share, radius = 0.0, 0.0, 0.0
    for index in range(count):
        member = members[index]
        slack = max(slack, member.slack + length(member.axis - axis))
        back_share = max(back_share, member.back_share)
        radius = max(radius, member.radius + length((member.lower + member.upper) * 0.5 - centre))
    merged.lower, merged.upper, merged.axis, merged.directed = lower, upper, axis, directed
    merged.radius = min(radius, 0.5 * length(upper - lower))
    merged.mean_intensity, merged.peak_intensity = mean, mean + 0.75 * length(directed)
    merged.slack, merged.cutoff, merged.back_share = min(slack, 2.0), 0.0, back_share
    merged.has_lamp = has_lamp


@kernel
def _describe_triangle(
    geometry: Geometry, emissions: Array[float], index: int, triangle: int, cluster: Cluster
) -> None:
    instance = geometry.instances[index]
    a, b, c = world_vertices(geometry, index, triangle, 0.5)
    normal = cross(b - a, c - a) * (-0.5 if instance.is_mirrored else 0.5)
    radiance = emissions[material_of(geometry, index, triangle)]
    lower, upper = minimum(minimum(a, b), c), maximum(maximum(a, b), c)
    poses = mesh_of(geometry, index).pose_count
    steps = geometry.motion_steps if instance.first_motion_step >= 0 else 0
    is_moving = steps + poses > 0
    for step in range(steps + poses):
        time = step / (steps - 1) if step < steps else (step - steps) / (poses - 1)
        a, b, c = world_vertices(geometry, index, triangle, time)
        if step >= steps and length(cross(b - a, c - a)) > 2 * length(normal):
            normal = cross(b - a, c - a) * 0.5  # It may have no area halfway, and yet shine.
        lower = minimum(minimum(lower, a), minimum(b, c))
        upper = maximum(maximum(upper, a), maximum(b, c))
    cluster.lower, cluster.upper, cluster.radius = lower, upper, 0.5 * length(upper - lower)
    cluster.axis, cluster.directed = normalize(normal), normal * radiance
    cluster.peak_intensity = length(normal) * radiance
    cluster.mean_intensity = cluster.peak_intensity / 4
    cluster.slack, cluster.cutoff, cluster.has_lamp = 2.0 * is_moving, 0.0, False
    cluster.back_share = _HIDDEN_SHARE if geometry.objects[instance.object].is_closed else 1.0


@entry
def describe_triangle_runs(
    geometry: Geometry,
    emissions: Array[float],
    triangles: Array[Int32],
    lights: Array[Light],
    clusters: Array[Cluster],
) -> None:
    """`emissions` is each material's mean radiance."""
    pair = local_array(Cluster, 2)
    for index in range(len(lights)):
        light, cluster = lights[index], clusters[index]
        first = light.first_triangle
        _describe_triangle(geometry, emissions, light.instance, triangles[first], cluster)
        for position in range(first + 1, first + light.triangle_count):
            pair[0] = cluster
            _describe_triangle(geometry, emissions, light.instance, triangles[position], pair[1])
            if pair[1].mean_intensity > 0:
                _merge(cluster, pair, 2)


@kernel
def _write_lane(node: LightNode, lane: int, cluster: Cluster) -> None:
    centre, stretch = (cluster.lower + cluster.upper) * 0.5, 1 / (1 - cluster.cutoff)
    if cluster.cutoff > 0:
        stretch *= 4  # A spot is at full strength over most of its cone.
    node.x, node.y = with_lane(node.x, lane, centre.x), with_lane(node.y, lane, centre.y)
    node.z = with_lane(node.z, lane, centre.z)
    node.radius = with_lane(node.radius, lane, cluster.radius)
    node.intensity = with_lane(node.intensity, lane, cluster.peak_intensity)
    node.axis_x = with_lane(node.axis_x, lane, cluster.axis.x * stretch)
    node.axis_y = with_lane(node.axis_y, lane, cluster.axis.y * stretch)
    node.axis_z = with_lane(node.axis_z, lane, cluster.axis.z * stretch)
    node.axis_length = with_lane(node.axis_length, lane, stretch)
    node.edge_sine = with_lane(node.edge_sine, lane, safe_sqrt(1 - cluster.cutoff**2))
    node.slack = with_lane(node.slack, lane, (cluster.slack - cluster.cutoff + 1e-6) * stretch)
    node.back_share = with_lane(node.back_share, lane, cluster.back_share)
    node.lamp_lanes |= cluster.has_lamp << lane


@noinline
def _fill_node(
    tree: Array[LightNode],
    lights: Array[Light],
    clusters: Array[Cluster],
    index: int,
    total: Cluster,
) -> None:
    node, members, count = tree[index], local_array(Cluster, 4), 0
    for lane in range(4):
        child = node.children[lane]
        if child == 0:  # The root is nobody's child, so this marks an unused lane.
            continue
        if child < 0:
            members[count] = clusters[~child]
            lights[~child].parent = 4 * index + lane
        else:
            tree[child].parent = 4 * index + lane
            _fill_node(tree, lights, clusters, child, members[count])
        _write_lane(node, lane, members[count])
        count += 1
    _merge(total, members, count)


@entry
def fill_tree(tree: Array[LightNode], lights: Array[Light], clusters: Array[Cluster]) -> None:
    """Completes nodes of which only the children are set."""
    tree[0].parent = -1
    _fill_node(tree, lights, clusters, 0, local_array(Cluster, 1)[0])
