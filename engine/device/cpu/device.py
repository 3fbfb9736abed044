"""The threads of a render, each with its own wavefront."""

from collections.abc import Callable
from concurrent import futures

import numpy as np

from ...compiler import aligned_zeros
from ...kernels.bvh.ray import Ray
from ...kernels.cameras import CameraRay
from ...kernels.integrator.path import Path
from ...kernels.integrator.stages.shade_shadow import SHADOW_CAPACITY
from ...kernels.integrator.workspace import CAPACITY, REFILL, WIDTH, Gather, Shadow, Wavefront
from ...kernels.scene import Scene
from ..thread_pool import Workers

_PAST_ALL_WORK = 1 << 60
_POLL_SECONDS = 0.02


class CancelledError(Exception):
    """The render was cancelled before this piece of work was complete."""


def _new_wavefront(light_count: int) -> Wavefront:
    return Wavefront(
        paths=Path.zeros(CAPACITY),
        slots=aligned_zeros(CAPACITY, np.int32),
        batch=aligned_zeros(WIDTH, np.int32),
        rays=Ray.zeros(WIDTH),
        camera_rays=CameraRay.zeros(REFILL),
        shadows=Shadow.zeros(SHADOW_CAPACITY),
        shadow_rays=Ray.zeros(SHADOW_CAPACITY),
        gathers=Gather.zeros(WIDTH),
        gather_rays=Ray.zeros(WIDTH),
        spare_ray=Ray.zeros(1),
        found_lamps=aligned_zeros(light_count, np.int32),
    )


class Crew(Workers):
    def __init__(self, scene: Scene, count: int) -> None:
        super().__init__(count)
        self.waves = [_new_wavefront(len(scene.lights.lights)) for _ in range(self.count)]
        self.is_cancelled = False
        self.should_cancel: Callable[[], bool] = lambda: False
        self._cursor = aligned_zeros(1, np.int64)

    def cancel(self) -> None:
        """Any thread may call this. Kernels finish what they have claimed, and return."""
        self.is_cancelled = True
        self._cursor[0] = _PAST_ALL_WORK

    def share(self, work: Callable[..., None], *args: object) -> None:
        """Runs `work(wave, cursor, *args)` on every thread. They claim items through the cursor."""
        self._cursor[0] = 0
        waves = [] if self.is_cancelled else self.waves
        running = [self._pool.submit(work, wave, self._cursor, *args) for wave in waves]
        while futures.wait(running, _POLL_SECONDS).not_done:
            if self.should_cancel():
                self.cancel()
        for finished in running:
            finished.result()
        if self.is_cancelled:
            raise CancelledError
