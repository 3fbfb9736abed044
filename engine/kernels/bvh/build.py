"""A binned surface-area-heuristic builder (Wald 2007) that makes four-wide nodes from boxes."""

from ...compiler import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    atomic_add,
    bits_as_float,
    entry,
    float_as_bits,
    inline,
    kernel,
    local,
    local_array,
    maximum,
    minimum,
    noinline,
    reinterpret,
    shuffle,
    where,
    with_lane,
)
from ..vector_math import FAR
from .layout import DONE, KIND_BITS, LEAF, NODE, Node

_BINS = 16
_BINNED_SAMPLE = 512  # About this many boxes are enough to place a split.
_HEURISTIC_DEPTH = 24  # Deeper ranges are simply halved, which bounds the traversal stack.
MAX_TREE_DEPTH = _HEURISTIC_DEPTH + 15
NUMBER_BIAS = 1 << 28  # Keeps a box's number from reading as a subnormal float, which is slow.


class Box(Struct):
    lower: Float4  # The last lane holds the bits of the box's number plus NUMBER_BIAS.
    upper: Float4


class Range(Struct):
    """Consecutive boxes, their bounds, and the node that they will become."""

    bounds: Box
    start: Int32
    count: Int32
    node: Int32
    depth: Int32


class Builder(Struct):
    boxes: Array[Box]
    leaf_size: Int32
    nodes: Array[Node]  # Their references count nodes and leaves, and not yet cache lines.
    leaves: Array[Int4]  # Box numbers, padded with -1.
    postponed: Array[Range]
    counts: Array[int]  # Of nodes, leaves and postponed ranges; shared between threads.


@inline
def set_box(box: Box, lower: Float4, upper: Float4, number: int) -> None:
    box.lower = with_lane(lower, 3, bits_as_float(number + NUMBER_BIAS))
    box.upper = with_lane(upper, 3, 0.0)


@inline
def _half_area(lower: Float4, upper: Float4) -> float:
    extent = maximum(upper - lower, 0.0)
    faces = extent * shuffle(extent, 1, 2, 0, 0)
    return faces.x + faces.y + faces.z


@kernel
def _measure(boxes: Array[Box], part: Range) -> None:
    lower, upper = Float4(FAR), Float4(-FAR)
    for index in range(part.start, part.start + part.count):
        lower, upper = minimum(lower, boxes[index].lower), maximum(upper, boxes[index].upper)
    part.bounds.lower, part.bounds.upper = lower, upper


@kernel
def _best_split(boxes: Array[Box], whole: Range, leaf_shift: int) -> tuple[int, float]:
    """An axis, and the split's coordinate times 2, which compares with a box's lower plus upper.

    The axis is -1 if the boxes' centres all coincide.
    """
    start, end = whole.start, whole.start + whole.count
    stride = max(whole.count // _BINNED_SAMPLE, 1)
    least, most = Float4(FAR), Float4(-FAR)
    for index in range(start, end, stride):
        centre = boxes[index].lower + boxes[index].upper
        least, most = minimum(least, centre), maximum(most, centre)
    used = min(_BINS, 3 + whole.count // 4)
    scale = where(most > least, used * 0.9999 / (most - least), 0.0)

    bins, counts = local_array(Box, 48), local_array(Int32, 48)
    for index in range(3 * used):
        bins[index].lower, bins[index].upper, counts[index] = Float4(FAR), Float4(-FAR), 0
    for index in range(start, end, stride):
        lower, upper = boxes[index].lower, boxes[index].upper
        chosen = minimum(Int4((lower + upper - least) * scale), used - 1) * 3 + Int4(0, 1, 2, 0)
        for axis in range(3):
            target = bins[chosen[axis]]
            target.lower, target.upper = minimum(target.lower, lower), maximum(target.upper, upper)
            counts[chosen[axis]] += 1

    round_up = (1 << leaf_shift) - 1  # A leaf costs the same however full it is.
    costs_above = local_array(float, _BINS)
    best_cost, best_axis, best_bin = FAR * 1e8, -1, 0
    for axis in range(3):
        lower, upper, count = Float4(FAR), Float4(-FAR), 0
        for index in range(used - 1, 0, -1):
            source = bins[3 * index + axis]
            lower, upper = minimum(lower, source.lower), maximum(upper, source.upper)
            count += counts[3 * index + axis]
            cost = _half_area(lower, upper) * (count + round_up >> leaf_shift)
            costs_above[index] = where(count > 0, cost, FAR * 1e8)
        lower, upper, count = Float4(FAR), Float4(-FAR), 0
        for index in range(1, used):
            source = bins[3 * index - 3 + axis]
            lower, upper = minimum(lower, source.lower), maximum(upper, source.upper)
            count += counts[3 * index - 3 + axis]
            cost = costs_above[index] + _half_area(lower, upper) * (count + round_up >> leaf_shift)
            is_better = cost < best_cost
            best_cost = where(is_better, cost, best_cost)
            best_axis = where(is_better, axis, best_axis)
            best_bin = where(is_better, index, best_bin)
    axis = max(best_axis, 0)
    return best_axis, least[axis] + best_bin / scale[axis]


@kernel
def _partition(boxes: Array[Box], whole: Range, axis: int, boundary: float) -> int:
    """Moves the boxes below the boundary to the front, with no branch. Returns their count."""
    filled = whole.start
    for index in range(whole.start, whole.start + whole.count):
        box, front = boxes[index], boxes[filled]
        coordinates = reinterpret(float, box)
        is_below = coordinates[axis] + coordinates[4 + axis] < boundary
        lower, upper = box.lower, box.upper
        box.lower, box.upper = front.lower, front.upper
        front.lower, front.upper = lower, upper
        filled += is_below
    return filled - whole.start


@kernel
def _split(builder: Builder, first: Range, second: Range) -> None:
    """Moves the later part of `first` into `second`."""
    below = 0
    if first.depth < _HEURISTIC_DEPTH:
        axis, boundary = _best_split(builder.boxes, first, builder.leaf_size >> 1)
        if axis >= 0:
            below = _partition(builder.boxes, first, axis, boundary)
    if below == 0 or below == first.count:
        below = first.count >> 1
    second.start, second.count, second.depth = first.start + below, first.count - below, first.depth
    first.count = below
    _measure(builder.boxes, first)
    _measure(builder.boxes, second)


@kernel
def _next_to_split(builder: Builder, parts: Array[Range], count: int) -> int:
    """The largest of the parts that are too full for a leaf, or -1."""
    chosen, largest = -1, -1.0
    for index in range(count):
        part = parts[index]
        size = _half_area(part.bounds.lower, part.bounds.upper)
        if part.depth >= _HEURISTIC_DEPTH:
            size = float(part.count)
        if part.count > builder.leaf_size and size > largest:
            chosen, largest = index, size
    return chosen


@kernel
def _make_leaf(builder: Builder, part: Range) -> int:
    numbers = Int4(-1)
    for lane in range(part.count):
        number = float_as_bits(builder.boxes[part.start + lane].lower.w) - NUMBER_BIAS
        numbers = with_lane(numbers, lane, number)
    leaf = atomic_add(builder.counts, 1, 1)
    builder.leaves[leaf] = numbers
    return leaf << KIND_BITS | LEAF


@noinline
def _make_node(builder: Builder, whole: Range, postponed_size: int) -> None:
    parts, count = local_array(Range, 4), min(whole.count, 1)
    parts[0] = whole
    while count < 4:
        chosen = _next_to_split(builder, parts, count)
        if chosen < 0:
            break
        _split(builder, parts[chosen], parts[count])
        count += 1

    node = builder.nodes[whole.node]
    planes = reinterpret(float, node.planes)
    for lane in range(4):
        part, is_used = parts[lane], lane < count
        for axis in range(3):
            planes[8 * axis + lane] = part.bounds.lower[axis] if is_used else FAR
            planes[8 * axis + 4 + lane] = part.bounds.upper[axis] if is_used else -FAR
        if not is_used:
            node.children[lane] = DONE
        elif part.count <= builder.leaf_size:
            node.children[lane] = _make_leaf(builder, part)
        else:
            part.node, part.depth = atomic_add(builder.counts, 0, 1), whole.depth + 1
            node.children[lane] = part.node << KIND_BITS | NODE
            if part.count >= postponed_size:
                builder.postponed[atomic_add(builder.counts, 2, 1)] = part
            else:
                _make_node(builder, part, postponed_size)


@entry
def build_range(builder: Builder, ranges: Array[Range], index: int, postponed_size: int) -> None:
    """Builds below one range, leaving parts of at least `postponed_size` to other threads."""
    whole = local(Range)
    reinterpret(Range, whole)[0] = ranges[index]
    if whole.depth == 0:
        _measure(builder.boxes, whole)
    _make_node(builder, whole, postponed_size)
