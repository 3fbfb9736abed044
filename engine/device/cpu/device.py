"""The launches that a render asks of a device, run on the processor's threads."""

from collections.abc import Callable
from concurrent import futures

import numpy as np

from ...compiler import aligned_zeros
from ...kernels.bvh.state import Traversal
from ...kernels.cameras import CameraRay
from ...kernels.film.routes import Route
from ...kernels.integrator.camera_samples import PACKET_SIZE
from ...kernels.integrator.media_search import survey_camera_media
from ...kernels.integrator.params import CameraMedia, IntegratorParams
from ...kernels.integrator.queues import STAGE_COUNT, Queues, Stage
from ...kernels.integrator.state import Path, ShadowPath
from ...kernels.integrator.workspace import Workspace
from ...kernels.scene import Scene
from ..thread_pool import ThreadPool
from . import tasks
from .feed import Task, TaskKind
from .wavefront import PATH_CAPACITY, SHADOW_CAPACITY, Wavefront

_PAST_ALL_WORK = 1 << 60
_POLL_SECONDS = 0.02


class CancelledError(Exception):
    """The render was cancelled before this launch was complete."""


def _new_wavefront(light_count: int) -> Wavefront:
    numbers, lengths = np.zeros((STAGE_COUNT, PATH_CAPACITY), np.int32), np.zeros(STAGE_COUNT)
    numbers[Stage.FINISHED], lengths[Stage.FINISHED] = np.arange(PATH_CAPACITY), PATH_CAPACITY
    queues = Queues(
        paths=Path.zeros(PATH_CAPACITY),
        numbers=numbers,
        lengths=lengths,
        shadows=ShadowPath.zeros(SHADOW_CAPACITY),
        routes=Route.zeros(SHADOW_CAPACITY),
    )
    return Wavefront(
        work=Workspace(queues=queues, found_lamps=aligned_zeros(light_count, np.int32)),
        traversals=Traversal.zeros(SHADOW_CAPACITY),
        camera_rays=CameraRay.zeros(PACKET_SIZE),
    )


class CpuDevice(ThreadPool):
    """Each launch returns once it is complete, or raises `CancelledError`."""

    def __init__(self, scene: Scene, threads: int) -> None:
        super().__init__(threads)
        self.is_cancelled = False
        self.should_cancel: Callable[[], bool] = lambda: False
        self._waves = [_new_wavefront(len(scene.lights.lights)) for _ in range(self.count)]
        self._cursor = aligned_zeros(1, np.int64)

    def cancel(self) -> None:
        """Any thread may call this. Kernels finish what they have claimed, and return."""
        self.is_cancelled = True
        self._cursor[0] = _PAST_ALL_WORK

    def trace_camera_paths(
        self, scene: Scene, params: IntegratorParams, pixels: np.ndarray, samples: range
    ) -> None:
        """Adds a range of samples to some pixels of the film."""
        task = Task(kind=TaskKind.CAMERA_PATHS, pixels=pixels)
        self._launch(tasks.trace_paths, task, samples, scene, params)

    def connect_bokeh(self, scene: Scene, params: IntegratorParams, samples: range) -> None:
        """Splats the connections of a range of samples onto the film."""
        each = params.bokeh.per_sample
        connections = range(samples.start * each, samples.stop * each)
        self._launch(tasks.trace_paths, Task(kind=TaskKind.BOKEH), connections, scene, params)

    def trace_photons(self, scene: Scene, params: IntegratorParams, photons: range) -> None:
        """Fills whole chunks of `params.photon_maps`. Photons are counted over all passes."""
        self._launch(tasks.trace_paths, Task(kind=TaskKind.PHOTONS), photons, scene, params)

    def build_photon_grids(self, scene: Scene, params: IntegratorParams) -> None:
        self._launch(tasks.build_photon_grids, Task(), range(0), scene, params)

    def balance_colours(
        self, scene: Scene, params: IntegratorParams, pixels: np.ndarray, samples: range
    ) -> None:
        """Sets `params.tint_gains` for a block of samples."""
        self._launch(tasks.balance_colours, Task(pixels=pixels), samples, scene, params)

    def trace_chief_rays(self, scene: Scene, params: IntegratorParams) -> None:
        """For every pixel of the film. A cancelled render still needs its passes, so this runs."""
        pixel_count = params.film.width * params.film.height
        task = Task(kind=TaskKind.CHIEF_RAYS, end=pixel_count, cursor=aligned_zeros(1, np.int64))
        self.map(lambda wave: tasks.trace_paths(wave, task, scene, params), self._waves)

    def survey_camera_media(
        self, scene: Scene, frame_size: tuple[int, int], camera: CameraMedia
    ) -> None:
        wave = self._waves[0]
        survey_camera_media(scene, wave.work, wave.camera_rays, frame_size, camera)

    def _launch(
        self,
        kernel: Callable[[Wavefront, Task, Scene, IntegratorParams], None],
        task: Task,
        items: range,
        scene: Scene,
        params: IntegratorParams,
    ) -> None:
        task.first, task.end, task.cursor = items.start, items.stop, self._cursor
        self._cursor[0] = 0
        waves = [] if self.is_cancelled else self._waves
        running = [self._pool.submit(kernel, wave, task, scene, params) for wave in waves]
        while futures.wait(running, _POLL_SECONDS).not_done:
            if self.should_cancel():
                self.cancel()
        for finished in running:
            finished.result()
        if self.is_cancelled:
            raise CancelledError
