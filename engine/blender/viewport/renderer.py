"""The thread that renders for one viewport. It touches no Blender data."""

import math
import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import SeidelError
from ...kernels.film.passes import FilmPass
from ...kernels.kinds import Integrator
from ...render.job import RenderJob
from ...render.settings import RenderSettings
from ...scene.build import SceneBuilder
from ...scene.description import SceneDescription
from .. import precompile

FIRST_IMAGE_S = 0.025  # The coarsest image is sized to take about this long.
FEWEST_PIXELS = 2_000
REFINEMENT = 3  # Each draft is this many times as wide as the one before.


class Task(NamedTuple):
    description: SceneDescription
    settings: RenderSettings


class ViewportRenderer:
    """Renders the latest task in ever larger drafts, and then at full size.

    Blender's thread submits tasks and reads `image` and `status`. None of those ever waits.
    """

    def __init__(self) -> None:
        self.image: np.ndarray | None = None
        self.status = ""
        self.is_idle = True
        self._builder = SceneBuilder(interactive=True)
        self._pixels_per_s = 400_000.0
        self._wake = threading.Condition()
        self._task: Task | None = None
        self._job: RenderJob | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="Seidel viewport", daemon=True)
        self._thread.start()

    def submit(self, task: Task) -> None:
        with self._wake:
            self._task, self.is_idle = task, False
            self._interrupt()

    def close(self) -> None:
        with self._wake:
            self._is_closed = True
            self._interrupt()

    def join(self) -> None:
        self._thread.join()

    def _interrupt(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._wake.notify()

    def _is_superseded(self) -> bool:
        return self._task is not None or self._is_closed

    def _run(self) -> None:
        while True:
            with self._wake:
                self.is_idle = self._task is None
                self._wake.wait_for(self._is_superseded)
                task, self._task = self._task, None
            if self._is_closed or task is None:
                return
            try:
                self._render(task)
            except SeidelError as error:
                self.image, self.status = None, str(error)
            except Exception as error:
                traceback.print_exc()
                self.image, self.status = None, f"Internal error: {error!r}"

    def _render(self, task: Task) -> None:
        if not precompile.wait(self._set_status, lambda: self._is_closed):
            return
        built = self._builder.build(task.description, task.settings.threads)
        for level, settings in enumerate(self._coarse_to_fine(task.settings)):
            started = time.perf_counter()
            with RenderJob(built, settings) as job:
                # The first draft always finishes, or a view that keeps moving would show nothing.
                self._refine(job, is_interruptible=level > 0)
            if level == 0:
                seconds = time.perf_counter() - started
                self._pixels_per_s = settings.width * settings.height / seconds
            if self._is_superseded():
                return
        self.status = "Rendering done"

    def _coarse_to_fine(self, final: RenderSettings) -> Iterator[RenderSettings]:
        pixels = max(self._pixels_per_s * FIRST_IMAGE_S, FEWEST_PIXELS)
        shrink = max(math.sqrt(final.width * final.height / pixels), 1)
        # Photons would cost a small image as much as a large one.
        draft = replace(final, samples=1, adaptive_threshold=0.0, integrator=Integrator.PATH)
        while True:
            width, height = math.ceil(final.width / shrink), math.ceil(final.height / shrink)
            yield replace(draft, width=width, height=height)
            shrink /= REFINEMENT
            if shrink < 1.5:
                break
        yield final

    def _refine(self, job: RenderJob, is_interruptible: bool) -> None:
        with self._wake:
            if is_interruptible and self._is_superseded():
                return
            self._job = job if is_interruptible else None
        try:
            while not job.is_finished:
                job.step()
                if is_interruptible and self._is_superseded():
                    return
                if job.samples_done >= 1:  # Until then the coarser image looks better.
                    self.image = job.read(FilmPass.COMBINED)
                    self.status = f"Sample {job.samples_done}"
        finally:
            with self._wake:
                self._job = None

    def _set_status(self, text: str) -> None:
        self.status = text
