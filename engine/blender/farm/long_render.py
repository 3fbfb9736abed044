"""What a final render has beyond a plain job: a cluster, checkpoints, and a stamp for merging."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy

from ...errors import SeidelError
from ...render.farm import merge
from ...render.farm.cluster import connection, security
from . import finished_layers

if TYPE_CHECKING:
    from ...render.job import RenderJob
    from ...render.settings import RenderSettings
    from ...scene.build import BuiltScene
    from ...scene.description import SceneDescription
    from ..delivery import Delivery

OFFLINE = (
    "Rendering on a cluster needs online access. Allow it in Preferences > System > Network, "
    "or start Blender with --online-mode."
)


class Options(NamedTuple):
    """What a long render needs of the scene, which Blender may have freed by then."""

    scheduler: str = ""
    checkpoint_folder: Path | None = None
    checkpoint_interval: float = 0.0


def options_of(scene: Any) -> Options:
    own = scene.seidel
    folder = own.checkpoint_folder.strip()
    path = Path(bpy.path.abspath(folder)).expanduser() if folder else None
    return Options(own.scheduler.strip(), path, own.checkpoint_interval)


def prepare(options: Options, settings: "RenderSettings") -> "RenderSettings":
    """The settings to render with. It checks the folder and the cluster before a long export."""
    from ...render.farm import checkpoint

    if folder := options.checkpoint_folder:
        checkpoint.check_folder(folder)
    if address := options.scheduler:
        _connect(address).close()
    # Which pixels have converged depends on all earlier samples, and a range has not seen those.
    is_range = address or settings.sample_offset
    return replace(settings, adaptive_threshold=0.0) if is_range else settings


@contextmanager
def open_job(
    engine: Any,
    options: Options,
    delivery: "Delivery",
    description: "SceneDescription",
    built: "BuiltScene",
    settings: "RenderSettings",
) -> Iterator[tuple["RenderJob", Callable[[], None]]]:
    """The job, and what to call after each of its steps."""
    from ...render.farm.checkpoint import Checkpoints
    from ...render.farm.cluster.job import ClusterJob
    from ...render.farm.digest import scene_digest
    from ...render.job import RenderJob

    if engine.is_preview:
        with RenderJob(built, settings) as job:
            yield job, lambda: None
        return

    def warn(message: str) -> None:
        print(f"Seidel: {message}", flush=True)
        engine.report({"WARNING"}, message)

    digest = scene_digest(description)
    with ExitStack() as cleanup:
        if address := options.scheduler:
            client = _connect(address)
            cleanup.callback(client.close)
            job = cleanup.enter_context(
                ClusterJob(built, settings, description, client, allows_plain_tcp())
            )
        else:
            job = cleanup.enter_context(RenderJob(built, settings))
        checkpoints = None
        if folder := options.checkpoint_folder:
            checkpoints = Checkpoints(job, digest, folder, options.checkpoint_interval, warn)
            checkpoints.resume()
            cleanup.callback(checkpoints.save)  # This runs after Esc or a lost cluster too.
        else:  # Only without checkpoints may Esc cut a step short: half a step cannot be saved.
            job.cancel_when(engine.should_stop)
        if job.samples_done:
            resuming = f"resuming from a checkpoint at sample {job.samples_done}"
            print(f"Seidel: {resuming}", flush=True)
            engine.report({"INFO"}, f"Seidel is {resuming}")
        if isinstance(job, ClusterJob):
            _await_cluster(engine, job)
        yield job, checkpoints.after_step if checkpoints else lambda: None
        _stamp(engine, delivery, digest, job)
        if checkpoints and job.is_finished:
            finished_layers.add(checkpoints.path, engine.is_animation)
        elif checkpoints:
            checkpoints.finish_sample()


def allows_plain_tcp() -> bool:
    """No property of the scene may decide this, since a file's keys and drivers could set it."""
    context: Any = bpy.context
    addon = context.preferences.addons.get(str(__package__).rpartition(".engine.")[0])
    is_preferred = addon is not None and addon.preferences.allow_plain_tcp
    return is_preferred or os.environ.get(security.PLAIN_TCP_VARIABLE) == "1"


def _connect(address: str) -> Any:
    if not bpy.app.online_access:
        raise SeidelError(OFFLINE)
    return connection.connect(address, allows_plain_tcp())


def _await_cluster(engine: Any, job: Any) -> None:
    shown = ""
    while not (job.ranges_added or job.is_finished or engine.should_stop()):
        job.step()
        status = "Waiting for a Dask worker to join"
        if job.workers:
            status = f"Dask workers are compiling and building ({len(job.workers)})"
        if status != shown:
            engine.update_stats("", shown := status)


def _stamp(engine: Any, delivery: "Delivery", scene_digest: str, job: "RenderJob") -> None:
    """Notes in the picture's metadata which samples of which scene it holds, for merging."""
    from ...render.farm.digest import digest, sampled_settings

    first = job.settings.sample_offset
    of_any_range = replace(
        sampled_settings(job.settings), samples=1, sample_offset=0, passes=frozenset()
    )
    stamp = merge.Stamp(
        digest((scene_digest, replace(of_any_range, adaptive_threshold=0.0), delivery.gain)),
        ((first, first + job.samples_done),),
        is_adaptive=len(job.pixels) < len(job.film.sums),
        is_denoised=delivery.is_denoised and not engine.should_stop(),
    )
    name = merge.PREFIX + delivery.layer
    engine.get_result().stamp_data_add_field(name, stamp.to_text())
