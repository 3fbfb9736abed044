"""One frame on a Dask cluster: workers render ranges of samples, and their films add up here.

Ranges are added in order. So the film always holds samples 0 to n exactly once, whichever workers
have died and however often Dask has had a range rendered again.
"""

import math
import operator
import pickle
import pkgutil
import time
import uuid
import warnings
from collections import Counter, deque
from dataclasses import replace
from typing import Any, NamedTuple

from ....errors import SeidelError
from ....scene.build import BuiltScene
from ....scene.description import SceneDescription
from ...job import RenderJob
from ...settings import RenderSettings
from .connection import REPLY_TIMEOUT_S, check_members, send_engine
from .worker import ENGINE, add_packed

_WAIT_S = 0.1
_WORKERS_INTERVAL_S = 1.0
_PIECE_BYTES = 1 << 26
_RANGES_AHEAD = 2  # Each worker has the range that it is rendering, and the next one.
_MAX_BACKLOG = 8  # This many films a worker may be waiting behind a slow worker's film.
_RANGE_S = 3.0  # How long a range takes, unless films could not be fetched that fast.
_FETCHING_SHARE = 0.25  # Ranges are long enough that fetching takes only this share of our time.
# Dask gives up on a task once four workers have died with it, whatever killed them. A scene that
# itself kills workers must still end in an error.
_MAX_ATTEMPTS = 8


class _Range(NamedTuple):
    first: int
    samples: int
    worker: str  # Where it was meant to run. Dask may move it.
    future: Any
    attempt: int


class ClusterJob(RenderJob):
    """It has no adaptive sampling. Passes that come from chief rays are traced in this process."""

    def __init__(
        self,
        built: BuiltScene,
        settings: RenderSettings,
        description: SceneDescription,
        client: Any,
        allows_plain_tcp: bool = False,
    ) -> None:
        super().__init__(built, replace(settings, adaptive_threshold=0.0))
        self.workers: dict[str, int] = {}  # Threads, by address.
        self.ranges_added = 0
        self._client, self._description = client, description
        self._allows_plain_tcp = allows_plain_tcp
        self._frame: Any = None
        self._ranges: deque[_Range] = deque()
        self._workers_updated_at = -math.inf
        self._thread_s_per_sample = math.inf
        self.fetch_s = 0.0  # The mean time to fetch and add one film.

    def __exit__(self, *exception: object) -> None:
        self._abandon()
        super().__exit__(*exception)

    def cancel(self) -> None:
        self.is_finished = True

    def step(self) -> None:
        started, has_begun = time.perf_counter(), self.ranges_added > 0
        try:
            if self.samples_done == 0 or self.progress < 1:  # A checkpoint may hold it all.
                self._update_workers()
                if self._frame is None:
                    self._send_frame()
                self._submit_again()
                self._submit()
                self._collect()
        except SeidelError:
            raise
        except Exception as error:
            if self._client.status != "running" or isinstance(error, OSError):
                raise SeidelError("The connection to the Dask scheduler was lost.") from error
            raise SeidelError(f"The cluster could not render: {error!r}") from error
        if has_begun:  # Waiting for workers, and their compiling, count as preparation.
            self.seconds += time.perf_counter() - started
        if self.samples_done and self.progress >= 1:
            self.is_finished = True
            self._abandon()

    def _send_frame(self) -> None:
        """Sends the scene as tasks. Unlike scattered data, those survive the death of every worker.

        The scheduler unpickles each task and has no engine, so they name only the standard library.
        """
        client, package = self._client, self._send_engine()
        pickled = pickle.dumps((self._description, replace(self.settings, time_limit_s=0.0)), 5)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            pieces = [
                client.submit(bytes, pickled[start : start + _PIECE_BYTES], pure=False)
                for start in range(0, len(pickled), _PIECE_BYTES)
            ]
        name = f"{package}.render.farm.cluster.worker:renderer"
        renderer = client.submit(pkgutil.resolve_name, name, pure=False)
        key = f"scene-{uuid.uuid4().hex}"
        self._frame = client.submit(operator.call, renderer, ENGINE, *pieces, key=key)

    def _send_engine(self) -> str:
        for _ in range(_MAX_ATTEMPTS - 1):
            try:
                return send_engine(self._client)
            except OSError:  # A worker has died while it was being sent to, or the scheduler has.
                if self._client.status != "running":
                    raise
        return send_engine(self._client)

    def _update_workers(self) -> None:
        if time.monotonic() - self._workers_updated_at >= _WORKERS_INTERVAL_S:
            known = self.workers
            self.workers = self._client.nthreads(callback_timeout=REPLY_TIMEOUT_S)
            if self.workers.keys() - known.keys():
                check_members(self._client, self._allows_plain_tcp)
            self._workers_updated_at = time.monotonic()

    def _submit(self) -> None:
        ranges, settings = self._ranges, self.settings
        ordered = self.samples_done + sum(each.samples for each in ranges)
        busy = Counter(each.worker for each in ranges if not each.future.done())
        for ahead in range(_RANGES_AHEAD):
            for worker, threads in self.workers.items():
                if ordered == settings.samples or len(ranges) >= _MAX_BACKLOG * len(self.workers):
                    return
                if busy[worker] <= ahead:
                    count = self._range_size(threads, settings.samples - ordered)
                    ranges.append(self._order(settings.sample_offset + ordered, count, worker))
                    ordered += count

    def _order(self, first: int, count: int, worker: str, attempt: int = 1) -> _Range:
        future = self._client.submit(
            operator.call,
            *(self._frame, first, count),
            key=f"samples-{uuid.uuid4().hex}",
            workers=[worker],
            allow_other_workers=True,
        )
        return _Range(first, count, worker, future, attempt)

    def _submit_again(self) -> None:
        """Resubmits ranges whose workers kept dying. Any other failure ends the render."""
        from distributed import KilledWorker

        for index, each in enumerate(list(self._ranges)):
            if each.future.status != "error":
                continue
            if not isinstance(error := each.future.exception(), KilledWorker):
                raise error
            if each.attempt == _MAX_ATTEMPTS:
                raise SeidelError(
                    "Dask workers keep dying on this scene. See their logs: they may be short of "
                    "memory, or have been started without --memory-limit 0."
                ) from error
            if self._frame.status == "error":
                self._send_frame()
            self._ranges[index] = self._order(
                each.first, each.samples, each.worker, each.attempt + 1
            )

    def _range_size(self, threads: int, samples_left: int) -> int:
        """Ranges start short, to show a picture soon, and end short, so workers finish together."""
        fetching_s = self.fetch_s * len(self.workers)  # A shorter range would only wait its turn.
        seconds = max(_RANGE_S, fetching_s / _FETCHING_SHARE)
        if self.settings.time_limit_s:
            seconds = min(seconds, (self.settings.time_limit_s - self.seconds) / 4)
        pace = threads / self._thread_s_per_sample
        fair_share = samples_left * threads / sum(self.workers.values())
        tapered = max(fair_share / (2 * _RANGES_AHEAD), min(fetching_s * pace, fair_share))
        return max(int(min(seconds * pace, tapered)), 1)

    def _collect(self) -> None:
        from distributed import KilledWorker

        if not self._ranges:
            time.sleep(_WAIT_S)
            return
        count, future = self._ranges[0].samples, self._ranges[0].future
        try:
            if future.exception(timeout=_WAIT_S) is not None:
                return  # The next step deals with it.
            started = time.perf_counter()
            thread_seconds, sums = future.result()
        except (TimeoutError, KilledWorker):
            return
        add_packed(self.film, sums)
        self._ranges.popleft()
        self.samples_done += count
        self.ranges_added += 1
        self._thread_s_per_sample = thread_seconds / count
        self.fetch_s += (time.perf_counter() - started - self.fetch_s) / self.ranges_added

    def _abandon(self) -> None:
        """Dask cancels a task, and frees its data, when its last future is released."""
        while self._ranges:
            self._ranges.pop().future.release()
        self._frame = None
