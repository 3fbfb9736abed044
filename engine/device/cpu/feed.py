"""Shares a task out among threads, and starts each thread's paths as it has room for them."""

import enum

from ...compiler import Array, Int32, Struct, atomic_add, inline, kernel, local_array
from ...kernels.cameras import CameraRay, generate_rays
from ...kernels.integrator.camera_samples import PACKET_SIZE, CameraSample, draw_randoms, set_pixel
from ...kernels.integrator.params import IntegratorParams
from ...kernels.integrator.stages.start_bokeh import start_bokeh
from ...kernels.integrator.stages.start_camera import start_camera_path
from ...kernels.integrator.stages.start_chief import start_chief_ray
from ...kernels.integrator.stages.start_photon import start_photon
from ...kernels.integrator.workspace import Workspace
from ...kernels.scene import Scene

_BLOCK_PIXELS = 16  # What a thread claims at a time. No other thread then writes to those pixels.


class TaskKind(enum.IntEnum):
    CAMERA_PATHS = 0
    PHOTONS = 1
    CHIEF_RAYS = 2
    BOKEH = 3


class Task(Struct):
    """The work of one launch, which all threads see."""

    kind: TaskKind
    # A range of samples for camera paths. Otherwise of photons, pixels or connections.
    first: int
    end: int
    pixels: Array[Int32]  # For camera paths.
    cursor: Array[int]  # How much has been claimed. Cancelling moves it past the end.


class Feed(Struct):
    """How far one thread has got with what it has claimed."""

    position: int  # In `Task.pixels`, or in the task's range.
    end: int
    sample: CameraSample  # The next camera path.
    end_of_pixel: int  # The index past the last path of that pixel.
    photons_started: int


@inline
def claim(task: Task, count: int) -> int:
    """The first of `count` items that no other thread has, counted from 0."""
    return int(atomic_add(task.cursor, 0, count))


@inline
def claim_pixels(task: Task, feed: Feed) -> bool:
    """False once there are none left."""
    feed.position = min(claim(task, _BLOCK_PIXELS), len(task.pixels))
    feed.end = min(feed.position + _BLOCK_PIXELS, len(task.pixels))
    return feed.position < feed.end


@inline
def _next_pixel(params: IntegratorParams, task: Task, feed: Feed) -> bool:
    if feed.position == feed.end and not claim_pixels(task, feed):
        return False
    sample = feed.sample
    set_pixel(params, sample, task.pixels[feed.position])
    feed.position += 1
    sample.index = task.first << sample.log2_splits
    feed.end_of_pixel = task.end << sample.log2_splits
    return True


@kernel
def start_camera_packet(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    task: Task,
    feed: Feed,
    rays: Array[CameraRay],
) -> bool:
    """Starts up to PACKET_SIZE camera paths. False once there are no more."""
    samples, count = local_array(CameraSample, PACKET_SIZE), 0
    while count < PACKET_SIZE:
        if feed.sample.index == feed.end_of_pixel and not _next_pixel(params, task, feed):
            break
        samples[count] = feed.sample
        draw_randoms(scene, params, feed.sample, rays[count])
        feed.sample.index += 1
        count += 1
    generate_rays(scene.camera, scene.observer, rays)
    for index in range(count):
        start_camera_path(scene, params, work, samples[index], rays[index])
    return count == PACKET_SIZE


@inline
def start_one(
    scene: Scene, params: IntegratorParams, work: Workspace, task: Task, feed: Feed
) -> bool:
    """Starts the next photon, chief ray or connection. False once there are no more."""
    if task.kind == TaskKind.PHOTONS:
        feed.photons_started += start_photon(scene, params, work, feed.position)
    elif task.kind == TaskKind.CHIEF_RAYS:
        start_chief_ray(scene, params, work, feed.position)
    else:
        start_bokeh(scene, params, work, feed.position)
    feed.position += 1
    return feed.position < feed.end
