"""Traces many rays at once, taking one step of each in turn.

Rays wait in a queue for each kind of step. A sweep over a queue has almost no branch that depends
on data, and prefetches what each ray needs next, so one ray's cache miss overlaps the others' work.
"""

from ...compiler import Array, UInt8, inline, local_array, outline, prefetch
from ..geometry.tables import Geometry
from .layout import (
    DONE,
    INSTANCE,
    KIND_BITS,
    KIND_MASK,
    LEAF,
    NODE,
    Line,
)
from .ray import Ray, enter_space
from .steps import meet_children, pop, stack_children, visit_instance, visit_leaf

MAX_RAYS = 256
_LEAF_QUEUE, _INSTANCE_QUEUE, _QUEUES_SIZE = MAX_RAYS + 1, 2 * MAX_RAYS + 2, 3 * MAX_RAYS + 3


@inline
def _enqueue(
    lines: Array[Line],
    ray: Ray,
    index: int,
    reference: int,
    queues: Array[UInt8],
    lengths: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Writes the ray into every queue, but lengthens only the one that it belongs in."""
    ray.reference = reference
    kind, offset = reference & KIND_MASK, reference >> KIND_BITS << 6
    prefetch(lines, offset)
    prefetch(lines, offset + 64)
    prefetch(lines, offset + 64 + 64 * (kind & LEAF))
    nodes, leaves, instances = lengths
    queues[nodes] = index
    queues[leaves] = index
    queues[instances] = index
    return nodes + (kind == NODE), leaves + (kind == LEAF), instances + (kind == INSTANCE)


@inline
def _sweep_until_done(
    geometry: Geometry,
    lines: Array[Line],
    rays: Array[Ray],
    queues: Array[UInt8],
    ends: tuple[int, int, int],
    stop_at_first: bool,
) -> None:
    # Each queue is rewritten in place: a sweep never writes ahead of where it reads.
    while ends[0] + ends[1] + ends[2] > _LEAF_QUEUE + _INSTANCE_QUEUE:
        end, ends = ends[0], (0, ends[1], ends[2])
        # In three short loops, a processor overlaps more rays than in one long one.
        for position in range(end):
            meet_children(lines, rays[queues[position]], stop_at_first)
        for position in range(end):
            stack_children(rays[queues[position]], stop_at_first)
        for position in range(end):
            index = queues[position]
            ends = _enqueue(lines, rays[index], index, pop(rays[index]), queues, ends)
        end, ends = ends[1], (ends[0], _LEAF_QUEUE, ends[2])
        for position in range(_LEAF_QUEUE, end):
            index = queues[position]
            ray = rays[index]
            reference = visit_leaf(lines, ray, stop_at_first, 0)
            ends = _enqueue(lines, ray, index, reference, queues, ends)
        end, ends = ends[2], (ends[0], ends[1], _INSTANCE_QUEUE)
        for position in range(_INSTANCE_QUEUE, end):
            index = queues[position]
            ray = rays[index]
            ends = _enqueue(lines, ray, index, visit_instance(geometry, lines, ray), queues, ends)


@inline
def _start(rays: Array[Ray], queues: Array[UInt8]) -> tuple[int, int, int]:
    for index in range(len(rays)):
        ray = rays[index]
        enter_space(ray.space, ray.origin, ray.direction, 0)
        ray.world_space = ray.space
        ray.instance, ray.reference, ray.stack_size, ray.stack[0] = -1, NODE, 1, DONE
        queues[index] = index
    return len(rays), _LEAF_QUEUE, _INSTANCE_QUEUE


@inline
def _resume(lines: Array[Line], rays: Array[Ray], queues: Array[UInt8]) -> tuple[int, int, int]:
    ends = (0, _LEAF_QUEUE, _INSTANCE_QUEUE)
    for index in range(len(rays)):
        ray = rays[index]
        if ray.instance >= 0 and ray.visibility != 0:
            ray.instance, ray.reference = -1, ray.leaf
            reference = visit_leaf(lines, ray, True, (ray.leaf & 3) + 1)
            ends = _enqueue(lines, ray, index, reference, queues, ends)
    return ends


@outline
def find_nearest(geometry: Geometry, lines: Array[Line], rays: Array[Ray]) -> None:
    """Finds the nearest hit of up to MAX_RAYS rays."""
    queues = local_array(UInt8, _QUEUES_SIZE)
    _sweep_until_done(geometry, lines, rays, queues, _start(rays, queues), False)


@outline
def find_any(geometry: Geometry, lines: Array[Line], rays: Array[Ray], resumes: bool) -> None:
    """Finds some hit of up to MAX_RAYS rays.

    With `resumes`, those that have a hit and any visibility go on to another. Their `distance` must
    have been put back. Each hit comes once, in no order.
    """
    queues = local_array(UInt8, _QUEUES_SIZE)
    ends = _resume(lines, rays, queues) if resumes else _start(rays, queues)
    _sweep_until_done(geometry, lines, rays, queues, ends, True)
