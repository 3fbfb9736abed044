"""Chooses a light by its likely effect on a point, four candidates at a time.

This follows Conty Estevez and Kulla 2018, with chords in place of angles so that no step needs more
than a square root. An estimate is zero only where the lights below it can give nothing.
"""

from ...compiler import (
    Array,
    Float4,
    Int32,
    Vec3,
    count_lanes,
    inline,
    kernel,
    local_array,
    mask_bits,
    maximum,
    minimum,
    prefetch,
    sqrt,
    trailing_zeros,
    where,
)
from ..bvh.build import MAX_TREE_DEPTH
from ..vector_math import BELOW_ONE
from .lamps import SPARKLE_RADIUS_RAD
from .tables import Light, LightNode

_STACK_SIZE = 3 * MAX_TREE_DEPTH + 8
_NODE_BYTES = LightNode.layout().size
_NODE_LINES = -(-_NODE_BYTES // 64)
_CACHED_NODES = 32  # A smaller tree stays in the processor's nearest cache.


@kernel
def _importances(node: LightNode, position: Vec3, normal: Vec3) -> Float4:
    """A zero normal stands for a surface that takes light from every side."""
    x, y, z = node.x - position.x, node.y - position.y, node.z - position.z
    squared_distance = maximum(x * x + y * y + z * z, 1e-20)
    reciprocal = sqrt(squared_distance) * (1 / squared_distance)  # Neither waits for the other.
    sine = node.radius * reciprocal  # Of the angle that the bounding sphere fills.
    is_unoriented = normal.x * normal.x + normal.y * normal.y + normal.z * normal.z == 0
    cosine = (x * normal.x + y * normal.y + z * normal.z) * reciprocal + float(is_unoriented)
    received = minimum(maximum(cosine + sine, 0.0), 1.0)

    facing = -(x * node.axis_x + y * node.axis_y + z * node.axis_z) * reciprocal
    # This bounds the chord of the angle whose sine it is.
    chord = where(sine < 1, sine * (1 + 0.42 * sine * sine), 2.0)
    slack = node.slack + chord * minimum(node.edge_sine + chord, 1.0) * node.axis_length
    sent = maximum(minimum(slack + facing, 1.0), node.back_share * minimum(slack - facing, 1.0))
    spread = maximum(squared_distance, 0.5 * node.radius * node.radius)
    return node.intensity / spread * received * maximum(sent, 0.0)


@inline
def estimate_irradiance(tree: Array[LightNode], position: Vec3, normal: Vec3) -> float:
    """A rough figure for all lights together, ignoring shadows."""
    parts = _importances(tree[0], position, normal)
    return parts.x + parts.y + parts.z + parts.w


@inline
def pick_lane(weights: Float4, u: float) -> tuple[int, float, float]:
    """A lane, its share of the weights, which is not positive if all are 0, and a fresh number."""
    pair = weights.x + weights.y
    below = Float4(0.0, weights.x, pair, pair + weights.z)
    total = below.w + weights.w
    target = min(u, BELOW_ONE) * total
    lane = max(count_lanes(below <= target) - 1, 0)
    return lane, weights[lane] / total, (target - below[lane]) / weights[lane]


@inline
def _prefetch_children(tree: Array[LightNode], node: LightNode) -> None:
    """While it is still being worked out which of them is wanted."""
    for lane in range(4):
        for line in range(_NODE_LINES):
            prefetch(tree, _NODE_BYTES * max(node.children[lane], 0) + 64 * line)


@kernel
def choose_light(
    tree: Array[LightNode], position: Vec3, normal: Vec3, u: float
) -> tuple[int, float]:
    """A light's number and its probability, which is 0 if none can reach the point."""
    child, probability = 0, 1.0
    while child >= 0:
        if len(tree) > _CACHED_NODES:
            _prefetch_children(tree, tree[child])
        lane, share, u = pick_lane(_importances(tree[child], position, normal), u)
        if not share > 0:
            return 0, 0.0
        child, probability = tree[child].children[lane], probability * share
    return ~child, probability


@kernel
def choice_probability(tree: Array[LightNode], light: Light, position: Vec3, normal: Vec3) -> float:
    place, probability = light.parent, float(light.parent >= 0)
    while place >= 0:
        node = tree[place >> 2]
        weights = _importances(node, position, normal)
        probability *= weights[place & 3] / max(
            weights.x + weights.y + weights.z + weights.w, 1e-37
        )
        place = node.parent
    return probability


@inline
def _lanes_on_ray(node: LightNode, origin: Vec3, direction: Vec3) -> int:
    x, y, z = node.x - origin.x, node.y - origin.y, node.z - origin.z
    squared_distance = x * x + y * y + z * z
    along = maximum(x * direction.x + y * direction.y + z * direction.z, 0.0)
    # The margin covers rounding, and the size that `hit_lamp` gives to lamps that have none.
    reach = node.radius + 1.5 * SPARKLE_RADIUS_RAD * (along + node.radius)
    return mask_bits(squared_distance - along * along <= reach * reach) & node.lamp_lanes


@kernel
def lamps_on_ray(tree: Array[LightNode], origin: Vec3, direction: Vec3, found: Array[Int32]) -> int:
    """Lists the lamps that a ray may meet, and returns their count. `found` has room for all."""
    stack, size, count = local_array(Int32, _STACK_SIZE), 1, 0
    stack[0] = 0
    while size > 0:
        size -= 1
        node = tree[stack[size]]
        lanes = _lanes_on_ray(node, origin, direction)
        while lanes:
            child = node.children[trailing_zeros(lanes)]
            lanes &= lanes - 1
            if child < 0:
                found[count] = ~child
                count += 1
            else:
                stack[size] = child
                size += 1
    return count
