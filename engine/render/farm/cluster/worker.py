"""What a Dask worker runs. It needs no Blender, and not even Blender's version of Python."""

import functools
import io
import pickle
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ....device import entry_points
from ....kernels.film.mattes import add_mattes
from ....scene.build import SceneBuilder
from ...film import Film
from ...job import RenderJob

# The name of the engine's package in this process. Blender and a worker know it by different ones.
ENGINE = str(__package__).rpartition(".render.")[0]
SUMS_TYPE = np.dtype("<f4")  # Half the bytes. The total of all ranges is still kept in doubles.


def _packed(film: Film) -> bytes:
    return film.sums.astype(SUMS_TYPE).tobytes() + film.mattes.astype("<i8").tobytes()


def add_packed(film: Film, packed: bytes) -> None:
    """Adds a film that a worker has sent."""
    sums = np.frombuffer(packed, SUMS_TYPE, film.sums.size)
    film.sums += sums.reshape(film.sums.shape)
    if film.mattes.size:
        mattes = np.frombuffer(packed, "<i8", offset=sums.nbytes).reshape(film.mattes.shape)
        add_mattes(film.mattes, mattes.astype(np.int64), film.mattes.shape[2])


class _Renaming(pickle.Unpickler):
    """Finds classes in our engine's package that were pickled under the sender's name for it."""

    def __init__(self, pickled: bytes, their_engine: str) -> None:
        super().__init__(io.BytesIO(pickled))
        self._their_engine = their_engine

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(f"{self._their_engine}."):
            module = ENGINE + module.removeprefix(self._their_engine)
        return super().find_class(module, name)


class Frame:
    """A pickled scene and its settings.

    Dask copies it to each worker once, and it is built there on first use. When Dask releases it,
    its memory and threads go too.
    """

    def __init__(self, their_engine: str, *pieces: bytes) -> None:
        self._their_engine, self._pieces = their_engine, pieces
        self._job: RenderJob | None = None
        self._turn = threading.Lock()  # One range uses all of a worker's threads; the next waits.

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self._their_engine, *self._pieces)

    def render(self, first: int, count: int) -> tuple[float, bytes]:
        """The thread-seconds that a range of samples took, and its film."""
        from distributed import Reschedule, get_worker

        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        with self._turn:
            job = self._job = self._job or self._build(worker.state.nthreads)
            job.restart(first, count)
            started = time.perf_counter()
            while not job.is_finished:
                if task.state == "cancelled":  # Dask cannot interrupt a task, only mark it.
                    raise Reschedule
                job.step()
            seconds = time.perf_counter() - started
            return seconds * job.settings.threads, _packed(job.film)

    def _build(self, threads: int) -> RenderJob:
        description, settings = _Renaming(b"".join(self._pieces), self._their_engine).load()
        entry_points.compile_all()
        built = SceneBuilder().build(description, threads)
        job = RenderJob(built, replace(settings, threads=threads))
        weakref.finalize(self, job.__exit__)
        return job


def renderer(their_engine: str, *pieces: bytes) -> Callable[[int, int], tuple[float, bytes]]:
    """A `Frame` wrapped in a standard type, since the client must import each result's type."""
    return functools.partial(Frame.render, Frame(their_engine, *pieces))
