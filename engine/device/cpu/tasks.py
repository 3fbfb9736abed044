"""What each thread runs for a launch. It claims pieces of the task until none is left."""

from ...compiler import atomic_add, entry, inline, local, view
from ...kernels.integrator.colour_balance import balance_pixel
from ...kernels.integrator.params import IntegratorParams
from ...kernels.integrator.photons.beams import build_beam_tree
from ...kernels.integrator.photons.photon_map import CHUNK_PHOTONS, build_grid
from ...kernels.scene import Scene
from .feed import Feed, Task, TaskKind, claim, claim_pixels
from .wavefront import Wavefront, run_stages


@inline
def _trace_photon_chunk(
    scene: Scene, params: IntegratorParams, wave: Wavefront, task: Task, feed: Feed
) -> None:
    """One thread stores a chunk's photons in a fixed order, which fixes the order of their sums."""
    guide, maps, queues = params.emission_guide, params.photon_maps, wave.work.queues
    photon_map = maps[feed.position // guide.photons_per_pass - maps[0].index]
    chunk = feed.position % guide.photons_per_pass // CHUNK_PHOTONS
    capacity = len(photon_map.photons) // len(photon_map.chunk_counts)
    queues.photons = view(photon_map.photons, chunk * capacity, capacity)
    tree = photon_map.beams
    capacity = len(tree.beams) // len(tree.chunk_counts)
    queues.beams = view(tree.beams, chunk * capacity, capacity)
    queues.photon_count, queues.beam_count, feed.photons_started = 0, 0, 0
    run_stages(scene, params, wave, task, feed)
    photon_map.chunk_counts[chunk], tree.chunk_counts[chunk] = (
        queues.photon_count,
        queues.beam_count,
    )
    atomic_add(guide.traced, 0, feed.photons_started)


@entry
def trace_paths(wave: Wavefront, task: Task, scene: Scene, params: IntegratorParams) -> None:
    feed = local(Feed)
    if task.kind == TaskKind.CAMERA_PATHS:  # The feed claims pixels as it goes.
        feed.position, feed.end, feed.sample.index, feed.end_of_pixel = 0, 0, 0, 0
        run_stages(scene, params, wave, task, feed)
        return
    feed.position = task.first + claim(task, CHUNK_PHOTONS)
    while feed.position < task.end:
        feed.end = min(feed.position + CHUNK_PHOTONS, task.end)
        if task.kind == TaskKind.PHOTONS:
            _trace_photon_chunk(scene, params, wave, task, feed)
        else:
            run_stages(scene, params, wave, task, feed)
        feed.position = task.first + claim(task, CHUNK_PHOTONS)


@entry
def build_photon_grids(wave: Wavefront, task: Task, scene: Scene, params: IntegratorParams) -> None:
    number = claim(task, 1)
    while number < len(params.photon_maps):
        build_grid(params.photon_maps[number])
        build_beam_tree(params.photon_maps[number].beams)
        number = claim(task, 1)


@entry
def balance_colours(wave: Wavefront, task: Task, scene: Scene, params: IntegratorParams) -> None:
    feed = local(Feed)
    while claim_pixels(task, feed):
        for position in range(feed.position, feed.end):
            pixel = task.pixels[position]
            balance_pixel(scene, params, wave.camera_rays, pixel, task.first, task.end)
