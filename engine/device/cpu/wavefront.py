"""The one loop that takes every kind of path through the stages, on one thread.

Each turn starts new paths, traces a batch of rays together, and empties the other queues in order.
"""

from ...compiler import Array, Int32, Struct, inline, kernel, noinline, view
from ...kernels.bvh.state import Traversal
from ...kernels.bvh.traverse import MAX_RAYS, find_any, find_nearest, find_nearest_within, find_next
from ...kernels.cameras import CameraRay
from ...kernels.geometry.tables import mesh_of, prefetch_corners, prefetch_normals
from ...kernels.integrator.camera_samples import PACKET_SIZE
from ...kernels.integrator.params import IntegratorParams
from ...kernels.integrator.queues import MAX_SHADOWS, Stage, dequeue, enqueue
from ...kernels.integrator.scattering import MAX_BRANCHES
from ...kernels.integrator.stages.attenuate_photon import attenuate_photon
from ...kernels.integrator.stages.follow_chief import follow_chief
from ...kernels.integrator.stages.intersect import stage_after_hit
from ...kernels.integrator.stages.scatter_photon import scatter_photon
from ...kernels.integrator.stages.shade_exit import shade_exit
from ...kernels.integrator.stages.shade_light import shade_light
from ...kernels.integrator.stages.shade_shadow import shade_shadow
from ...kernels.integrator.stages.shade_surface import shade_surface
from ...kernels.integrator.stages.shade_volume import shade_volume
from ...kernels.integrator.stages.walk import walk
from ...kernels.integrator.state import Search, ShadowPath
from ...kernels.integrator.workspace import Workspace
from ...kernels.scene import Scene
from .feed import Feed, Task, TaskKind, start_camera_packet, start_one

WIDTH = 64  # Rays traced together: enough to hide cache misses, few enough to stay in the cache.
_LEAST_WALKS = WIDTH // 2  # Fewer paths under a surface wait for others to join them.
# The newest paths go first, so few wait at once. A shadow catcher doubles each branch of each.
PATH_CAPACITY = (WIDTH + PACKET_SIZE + _LEAST_WALKS) * (MAX_BRANCHES + 1) * 2
SHADOW_CAPACITY = MAX_RAYS
_CACHED_LINES = 1 << 15  # The meshes of a smaller BVH stay in the processor's cache.
_MOST_WAITING_SHADOWS = SHADOW_CAPACITY - MAX_SHADOWS
assert _MOST_WAITING_SHADOWS >= WIDTH


class Wavefront(Struct):
    """All the memory of one thread."""

    work: Workspace
    traversals: Array[Traversal]
    camera_rays: Array[CameraRay]


@inline
def _start_paths(
    scene: Scene, params: IntegratorParams, wave: Wavefront, task: Task, feed: Feed
) -> bool:
    """Fills the batch up. False once the feed has run out."""
    queues, has_more = wave.work.queues, True
    if task.kind == TaskKind.CAMERA_PATHS:
        while has_more and queues.lengths[Stage.INTERSECT] <= WIDTH - PACKET_SIZE:
            has_more = start_camera_packet(scene, params, wave.work, task, feed, wave.camera_rays)
    else:
        while has_more and max(queues.lengths[Stage.INTERSECT], queues.shadow_count) < WIDTH:
            has_more = start_one(scene, params, wave.work, task, feed)
    return has_more


@inline
def _take_rays(wave: Wavefront, stage: Stage) -> tuple[Array[Int32], Array[Traversal]]:
    queues = wave.work.queues
    numbers = dequeue(queues, stage, WIDTH)
    traversals = view(wave.traversals, 0, len(numbers))
    for index in range(len(numbers)):
        traversals[index].ray = queues.paths[numbers[index]].ray
    return numbers, traversals


@inline
def _intersect(scene: Scene, wave: Wavefront) -> None:
    queues = wave.work.queues
    numbers, traversals = _take_rays(wave, Stage.INTERSECT)
    find_nearest(scene.geometry, scene.bvh, traversals)
    is_large = len(scene.bvh) > _CACHED_LINES
    for index in range(len(numbers)):
        path = queues.paths[numbers[index]]
        path.hit = hit = traversals[index].hit
        enqueue(queues, path, stage_after_hit(scene, path))
        if is_large and hit.instance >= 0:
            prefetch_corners(mesh_of(scene.geometry, hit.instance), hit.triangle)
    for index in range(len(numbers) if is_large else 0):
        hit = traversals[index].hit
        if hit.instance >= 0:
            prefetch_normals(mesh_of(scene.geometry, hit.instance), hit.triangle)


@noinline
def _step_walks(scene: Scene, wave: Wavefront) -> None:
    """A path that walks on rejoins its queue, but never ahead of where the queue is being read."""
    queues = wave.work.queues
    numbers, traversals = _take_rays(wave, Stage.WALK)
    find_nearest_within(scene.geometry, scene.bvh, traversals)
    for index in range(len(numbers)):
        path = queues.paths[numbers[index]]
        path.hit = traversals[index].hit
        enqueue(queues, path, walk(path))


@kernel
def _shade_shadows(
    scene: Scene,
    params: IntegratorParams,
    wave: Wavefront,
    shadows: Array[ShadowPath],
    search: Search,
) -> bool:
    """Gives the shadow rays that made one kind of search their hits. True if some repeat it."""
    repeats = False
    for index in range(len(shadows)):
        shadow, traversal = shadows[index], wave.traversals[index]
        if shadow.search == search:
            shadow.search = shade_shadow(scene, params.film, wave.work, shadow, traversal.hit)
            traversal.wants_next = shadow.search == search
            repeats |= traversal.wants_next
    return repeats


@noinline
def _trace_shadows(scene: Scene, params: IntegratorParams, wave: Wavefront) -> None:
    """Empties the queue of shadow rays onto the film."""
    queues = wave.work.queues
    shadows = view(queues.shadows, 0, queues.shadow_count)
    traversals = view(wave.traversals, 0, len(shadows))
    queues.shadow_count = 0
    for index in range(len(shadows)):
        traversals[index].ray = shadows[index].ray
    find_any(scene.geometry, scene.bvh, traversals)
    while _shade_shadows(scene, params, wave, shadows, Search.ANY):
        find_next(scene.geometry, scene.bvh, traversals)

    while len(shadows) > 0:
        count = 0
        for index in range(len(shadows)):
            if shadows[index].search == Search.NEAREST:
                shadows[count] = shadows[index]
                traversals[count].ray = shadows[count].ray
                count += 1
        shadows = view(shadows, 0, count)
        find_nearest(scene.geometry, scene.bvh, view(traversals, 0, count))
        _shade_shadows(scene, params, wave, shadows, Search.NEAREST)


@inline
def _run_queue(scene: Scene, params: IntegratorParams, wave: Wavefront, stage: int) -> None:
    """A stage may send a path to any queue but its own."""
    work, queues = wave.work, wave.work.queues
    numbers = dequeue(queues, stage, PATH_CAPACITY)
    for index in range(len(numbers)):
        if queues.shadow_count > _MOST_WAITING_SHADOWS:
            _trace_shadows(scene, params, wave)
        path = queues.paths[numbers[index]]
        if stage == Stage.SHADE_LIGHT:
            next_stage = shade_light(scene, params, work, path)
        elif stage == Stage.SHADE_SURFACE:
            next_stage = shade_surface(scene, params, work, path)
        elif stage == Stage.SHADE_VOLUME:
            next_stage = shade_volume(scene, params, work, path)
        elif stage == Stage.SHADE_EXIT:
            next_stage = shade_exit(scene, params, work, path)
        elif stage == Stage.ATTENUATE_PHOTON:
            next_stage = attenuate_photon(scene, params, work, path)
        elif stage == Stage.SCATTER_PHOTON:
            next_stage = scatter_photon(scene, params, work, path)
        else:
            next_stage = follow_chief(scene, params, work, path)
        enqueue(queues, path, next_stage)


@noinline
def run_stages(
    scene: Scene, params: IntegratorParams, wave: Wavefront, task: Task, feed: Feed
) -> None:
    """Starts all that a feed has, and returns once every path of it has finished."""
    queues, has_more = wave.work.queues, True
    while has_more or queues.lengths[Stage.INTERSECT] + queues.lengths[Stage.WALK] > 0:
        has_more = has_more and _start_paths(scene, params, wave, task, feed)
        _intersect(scene, wave)
        for stage in range(Stage.INTERSECT + 1, len(queues.lengths)):
            if stage != Stage.WALK:
                _run_queue(scene, params, wave, stage)
            while stage == Stage.WALK and queues.lengths[stage] >= (
                _LEAST_WALKS if has_more else 1
            ):
                _step_walks(scene, wave)
        if queues.shadow_count >= WIDTH // 2:
            _trace_shadows(scene, params, wave)
    _trace_shadows(scene, params, wave)
