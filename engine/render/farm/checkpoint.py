"""Saving a render between two samples, so that another process can finish it.

Format 1 is a NumPy .npz archive of plain arrays: `format`, and the fields of `State`.

A *spare* is the checkpoint of a render that finished but whose picture was not saved. It lets the
user get that picture back at once. The archive's comment marks it, and a folder keeps only a few.
"""

import contextlib
import tempfile
import time
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import SeidelError
from ...kernels.film.mattes import NAME_MASK
from ...kernels.film.passes import FilmPass
from ..job import RenderJob
from .digest import digest, sampled_settings
from .files import replacing
from .sources import engine_hash

FORMAT = 1
SPARE_RENDERS = 5  # A folder keeps the spares of this many renders.
_NO_REVIEW = np.zeros(0, np.float32)
_NO_MATTES = np.zeros(0, np.int64)
_FINISHING_S = 5.0  # How long Esc may wait for the end of a sample.


class State(NamedTuple):
    digest: str  # Of the scene and the settings.
    samples_done: int
    seconds: float  # Spent on them.
    pixels: np.ndarray  # int32: those that adaptive sampling has not finished.
    sums: np.ndarray  # float64: the film, as (pixels, n, 4).
    # float32: the picture at adaptive sampling's last review. Empty or absent if there was none.
    reviewed: np.ndarray
    mattes: np.ndarray = _NO_MATTES  # int64: Cryptomatte's ranks. Empty or absent if it is off.


class _Spare(NamedTuple):
    """What the archive's comment says of a spare. No other checkpoint is deleted to make room."""

    shown_at_ns: int  # The same for all the view layers and views of one render.
    engine: str  # The `engine_hash` of the release that rendered it.


def save(path: Path, state: State) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, format=FORMAT, **state._asdict())


def load(path: Path) -> State:
    """Raises `SeidelError` with the end of a sentence. The archive's checksums find damage."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if int(stored["format"]) == FORMAT:
                return State(
                    str(stored["digest"]),
                    int(stored["samples_done"]),
                    float(stored["seconds"]),
                    stored["pixels"].astype(np.int32, casting="equiv", copy=False),
                    stored["sums"].astype(np.float64, casting="equiv", copy=False),
                    stored.get("reviewed", _NO_REVIEW).astype(np.float32, casting="equiv"),
                    stored.get("mattes", _NO_MATTES).astype(np.int64, casting="equiv", copy=False),
                )
    except Exception as error:  # The zip and array readers have no error type in common.
        raise SeidelError(f"is damaged ({error})") from error
    raise SeidelError("was written by a later version of Seidel")


def check_folder(folder: Path) -> None:
    """Raises if the folder cannot be written to, so that the user learns it before a crash."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SeidelError(
            f'Cannot write to the checkpoint folder "{folder}" ({error.strerror}). '
            "Choose another, or clear the setting."
        ) from error


def remove(path: Path) -> None:
    """Deletes a checkpoint, and any partial copy left by a process that died while saving it."""
    for leftover in (path, *path.parent.glob(f"{path.name}.*.partial")):
        with contextlib.suppress(OSError):
            leftover.unlink()


def keep_as_spares(paths: Collection[Path]) -> None:
    """Marks the checkpoints of one finished render, and deletes their folders' oldest spares."""
    comment = f"{time.time_ns()} {engine_hash()}".encode()
    for path in paths:
        # Appending would turn a missing or damaged file into an empty archive.
        with contextlib.suppress(OSError):
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path, "a") as archive:
                    archive.comment = comment
    for folder in {path.parent for path in paths}:
        spares = {path: spare for path in folder.glob("seidel-*.npz") if (spare := _spare(path))}
        newest = sorted(set(spares.values()))[-SPARE_RENDERS:]
        for path, spare in spares.items():
            if spare not in newest and path not in paths:
                remove(path)


def _spare(path: Path) -> _Spare | None:
    try:
        with zipfile.ZipFile(path) as archive:
            shown_at_ns, engine = archive.comment.decode().split()
        return _Spare(int(shown_at_ns), engine)
    except (OSError, ValueError, zipfile.BadZipFile):
        return None


class Checkpoints:
    """Keeps one job's file up to date. Trouble with it goes to `warn`; the render goes on."""

    def __init__(
        self,
        job: RenderJob,
        scene_digest: str,
        folder: Path,
        interval_s: float,
        warn: Callable[[str], None],
    ) -> None:
        self._job, self._interval_s, self._warn = job, interval_s, warn
        self._digest = digest((scene_digest, sampled_settings(job.settings)))
        self.path = folder / f"seidel-{self._digest}.npz"
        self._saved_at = time.monotonic()
        self._samples_saved = 0

    def resume(self) -> None:
        """Carries on from this job's file, if there is one."""
        if not self.path.exists():
            return
        try:
            state = load(self.path)
            if (spare := _spare(self.path)) and spare.engine != engine_hash():
                return  # Whoever updates Seidel and renders again wants to see the difference.
            self._restore(state)
        except SeidelError as error:
            aside = self.path.with_suffix(".unusable")
            with contextlib.suppress(OSError):
                self.path.replace(aside)
            self._warn(f'The checkpoint "{aside}" {error}, so the render starts from the beginning')

    def after_step(self) -> None:
        """A finished job is saved at once, so no unsaved work is carried into the next one."""
        if self._job.is_finished or time.monotonic() - self._saved_at >= self._interval_s:
            self.save()

    def save(self) -> None:
        """Does nothing in mid-sample, or with nothing new to save."""
        job = self._job
        if not job.is_between_samples or job.samples_done == self._samples_saved:
            return
        reviewed = _NO_REVIEW if job.stopping_rule.earlier is None else job.stopping_rule.earlier
        sums, mattes = job.film.sums, job.film.mattes
        state = State(
            self._digest, job.samples_done, job.seconds, job.pixels, sums, reviewed, mattes
        )
        try:
            save(self.path, state)
        except OSError as error:
            self._warn(f'Could not save the checkpoint "{self.path}" ({error.strerror})')
        self._saved_at, self._samples_saved = time.monotonic(), job.samples_done

    def finish_sample(self) -> None:
        """Gives a job that is being stopped a few seconds to end its sample, so it can be saved."""
        job, deadline = self._job, time.monotonic() + _FINISHING_S
        if job.samples_done > self._samples_saved:
            while not (job.is_between_samples or job.is_finished or time.monotonic() > deadline):
                job.step()

    def _restore(self, state: State) -> None:
        """Checks the state first: kernels index the film with `pixels`, and check nothing."""
        job, pixels, region = self._job, state.pixels, self._job.film.region
        if state.digest != self._digest:
            raise SeidelError("is of another scene or other settings")
        sums, mattes = job.film.sums, job.film.mattes
        if FilmPass.CATCHER_CAUSTICS in job.film.passes and state.sums.shape == sums[:, 1:].shape:
            sums = sums[:, :-1]  # The first release did not keep those, which come last.
        if not (
            state.sums.shape == sums.shape
            and state.mattes.size == mattes.size
            and (state.mattes >= 0).all()
            and (state.mattes & NAME_MASK).max(initial=0) < max(len(job.built.passes.names), 1)
            and state.reviewed.shape in {(0,), (region.height, region.width, 4)}
            and np.isfinite(state.sums).all()
            and 0 < state.samples_done <= job.settings.samples
            and 0 <= state.seconds < np.inf
            and pixels.ndim == 1
            and ((pixels >= 0) & (pixels < len(state.sums))).all()
        ):
            raise SeidelError("does not fit this render")
        sums[:], mattes[:] = state.sums, state.mattes.reshape(mattes.shape)
        job.stopping_rule.earlier = (
            np.ascontiguousarray(state.reviewed) if state.reviewed.size else None
        )
        job.resume(state.samples_done, pixels)
        job.seconds, self._samples_saved = state.seconds, state.samples_done
