"""Traces many rays at once, taking one step of each in turn.

Rays wait in a queue for each kind of step. A sweep over a queue has almost no branch that depends
on data, and prefetches what each ray needs next, so one ray's cache miss overlaps the others' work.
"""

import enum

from ...compiler import Array, UInt8, inline, local_array, noinline, prefetch, view
from ..geometry.tables import Geometry
from .layout import DONE, INSTANCE, KIND_BITS, KIND_MASK, LEAF, NODE, CacheLine, leaf_at, node_at
from .rare_steps import visit_rare
from .state import MAX_RAYS as MAX_RAYS
from .state import Traversal, enter_space
from .steps import intersect_children, pop, stack_children, visit_instance, visit_leaf

# One array holds the queues for nodes, leaves and instances. Each has a spare slot for `_enqueue`.
_LEAF_QUEUE, _INSTANCE_QUEUE, _QUEUES_SIZE = MAX_RAYS + 1, 2 * MAX_RAYS + 2, 3 * MAX_RAYS + 3


class _From(enum.IntEnum):
    """Where a search begins."""

    WORLD = 0
    OWN_INSTANCE = 1
    LAST_HIT = 2


@inline
def _enqueue(
    bvh: Array[CacheLine],
    state: Traversal,
    index: int,
    reference: int,
    queues: Array[UInt8],
    ends: tuple[int, int, int],
) -> tuple[int, int, int]:
    """To avoid a branch, this writes the ray into every queue, and advances only the right end."""
    state.reference = reference
    kind, offset = reference & KIND_MASK, reference >> KIND_BITS << 6
    prefetch(bvh, offset)
    prefetch(bvh, offset + 64)
    prefetch(bvh, offset + 64 + 64 * (kind & LEAF))
    nodes, leaves, instances = ends
    queues[nodes] = index
    queues[leaves] = index
    queues[instances] = index
    return nodes + (kind == NODE), leaves + (kind == LEAF), instances + (kind == INSTANCE)


@inline
def _sweep_until_done(
    geometry: Geometry,
    bvh: Array[CacheLine],
    states: Array[Traversal],
    queues: Array[UInt8],
    ends: tuple[int, int, int],
    stop_at_first: bool,
) -> None:
    rare = local_array(UInt8, MAX_RAYS)
    # Each queue is rewritten in place: a sweep never writes ahead of where it reads.
    while ends[0] + ends[1] + ends[2] > _LEAF_QUEUE + _INSTANCE_QUEUE:
        end, ends = ends[0], (0, ends[1], ends[2])
        # A processor overlaps more rays in three short loops than it would in one long one.
        for position in range(end):
            state = states[queues[position]]
            intersect_children(node_at(bvh, state.reference), state, stop_at_first)
        for position in range(end):
            stack_children(states[queues[position]], stop_at_first)
        for position in range(end):
            index = queues[position]
            ends = _enqueue(bvh, states[index], index, pop(states[index]), queues, ends)
        end, ends, rare_count = ends[1], (ends[0], _LEAF_QUEUE, ends[2]), 0
        for position in range(_LEAF_QUEUE, end):
            index = queues[position]
            state = states[index]
            if state.space.is_plain:
                reference = visit_leaf(leaf_at(bvh, state.reference), state, stop_at_first, 0)
                ends = _enqueue(bvh, state, index, reference, queues, ends)
            else:
                rare[rare_count] = index
                rare_count += 1
        if rare_count > 0:
            visit_rare(geometry, bvh, states, view(rare, 0, rare_count), stop_at_first, 0)
            for position in range(rare_count):
                state = states[rare[position]]
                ends = _enqueue(bvh, state, rare[position], state.reference, queues, ends)
        end, ends = ends[2], (ends[0], ends[1], _INSTANCE_QUEUE)
        for position in range(_INSTANCE_QUEUE, end):
            index = queues[position]
            state = states[index]
            ends = _enqueue(bvh, state, index, visit_instance(geometry, bvh, state), queues, ends)


@inline
def _start(states: Array[Traversal], queues: Array[UInt8]) -> tuple[int, int, int]:
    for index in range(len(states)):
        state = states[index]
        enter_space(state.space, state.ray.origin, state.ray.direction, 0)
        state.hit.instance, state.hit.distance = -1, state.ray.max_distance
        state.reference, state.stack_size, state.stack[0] = NODE, 1, DONE
        queues[index] = index
    return len(states), _LEAF_QUEUE, _INSTANCE_QUEUE


@inline
def _start_within(
    geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal], queues: Array[UInt8]
) -> tuple[int, int, int]:
    ends = (0, _LEAF_QUEUE, _INSTANCE_QUEUE)
    for index in range(len(states)):
        state = states[index]
        state.ray.visibility = -1
        state.hit.instance, state.hit.distance = -1, state.ray.max_distance
        state.stack_size, state.stack[0] = 1, DONE
        entry = geometry.instances[state.ray.skipped_instance].entry
        ends = _enqueue(bvh, state, index, entry, queues, ends)
    return ends


@inline
def _resume(
    geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal], queues: Array[UInt8]
) -> tuple[int, int, int]:
    ends = (0, _LEAF_QUEUE, _INSTANCE_QUEUE)
    for index in range(len(states)):
        state = states[index]
        if state.wants_next:
            state.hit.instance, state.hit.distance = -1, state.ray.max_distance
            state.reference, first_lane = state.hit.leaf, (state.hit.leaf & 3) + 1
            if state.space.is_plain:
                state.reference = visit_leaf(leaf_at(bvh, state.reference), state, True, first_lane)
            else:
                alone = local_array(UInt8, 1)
                alone[0] = index
                visit_rare(geometry, bvh, states, alone, True, first_lane)
            ends = _enqueue(bvh, state, index, state.reference, queues, ends)
    return ends


@noinline
def _find_nearest(
    geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal], start: _From
) -> None:
    queues = local_array(UInt8, _QUEUES_SIZE)
    if start == _From.WORLD:
        ends = _start(states, queues)
    else:
        ends = _start_within(geometry, bvh, states, queues)
    _sweep_until_done(geometry, bvh, states, queues, ends, False)


@noinline
def _find_any(
    geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal], start: _From
) -> None:
    queues = local_array(UInt8, _QUEUES_SIZE)
    if start == _From.WORLD:
        ends = _start(states, queues)
    elif start == _From.OWN_INSTANCE:
        ends = _start_within(geometry, bvh, states, queues)
    else:
        ends = _resume(geometry, bvh, states, queues)
    _sweep_until_done(geometry, bvh, states, queues, ends, True)


@inline
def find_nearest(geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal]) -> None:
    """Finds the nearest hit of up to MAX_RAYS rays."""
    _find_nearest(geometry, bvh, states, _From.WORLD)


@inline
def find_nearest_within(
    geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal]
) -> None:
    """Each ray meets only its `skipped_instance`, whatever that is visible to.

    It finds nothing in a flattened instance: see `MaterialDescription.traces_own_surface`.
    """
    _find_nearest(geometry, bvh, states, _From.OWN_INSTANCE)


@inline
def find_any(geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal]) -> None:
    """Finds some hit of up to MAX_RAYS rays."""
    _find_any(geometry, bvh, states, _From.WORLD)


@inline
def find_any_within(geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal]) -> None:
    """Finds some hit, among those that `find_nearest_within` chooses from."""
    _find_any(geometry, bvh, states, _From.OWN_INSTANCE)


@inline
def find_next(geometry: Geometry, bvh: Array[CacheLine], states: Array[Traversal]) -> None:
    """After either `find_any`, takes each ray that `wants_next` from its hit to another.

    Each hit comes once, in no order.
    """
    _find_any(geometry, bvh, states, _From.LAST_HIT)
