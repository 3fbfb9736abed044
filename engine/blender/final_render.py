"""F12, animations and material previews: one view layer of one frame into a render result."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import timedelta
from typing import Any

import bpy

from ..kernels.kinds import Integrator
from ..render.job import RenderJob
from ..scene.build import BuiltScene, SceneBuilder
from ..scene.description import SceneDescription
from . import passes, precompile, unsupported
from .calibration import saved_frames
from .delivery import delivery_of
from .export.exporter import SceneExporter
from .export.render_settings import final_settings
from .farm import long_render
from .result_writer import ResultWriter

PREVIEW_SAMPLES = 32
PREVIEW_DEPTH = 12
DISPLAY_SHARE = 0.02  # The share of a long render's time that goes to showing its progress.
LOG_INTERVAL_S = 5.0


class Session:
    """What one frame leaves for the next, so that unchanged geometry is exported and built once."""

    def __init__(self) -> None:
        self.exporter = SceneExporter()
        self.builder = SceneBuilder()

    def build(
        self, description: SceneDescription, threads: int, is_cancelled: Callable[[], bool]
    ) -> BuiltScene | None:
        """A large build cannot be interrupted, so Esc leaves it to run out on its own thread."""
        pool = ThreadPoolExecutor(1, "Seidel build")
        building = pool.submit(self.builder.build, description, threads)
        while not wait([building], timeout=0.05).done:
            if is_cancelled():
                pool.shutdown(wait=False)
                self.builder = SceneBuilder()
                return None
        pool.shutdown()
        return building.result()


def render(engine: Any, depsgraph: Any, session: Session) -> None:
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    for output in passes.extra_outputs(scene, view_layer):
        engine.add_pass(output.name, len(output.channels), output.channels, layer=view_layer.name)
    # Only a result knows which stereo views are wanted. Without stereo it has one, named "".
    empty = engine.begin_result(0, 0, 1, 1, layer=view_layer.name)
    views = [view.name for view in empty.views]
    engine.end_result(empty, cancel=True)
    for view in views:
        if engine.should_stop():
            return
        engine.active_view_set(view)
        _render_view(engine, depsgraph, session, is_last=view == views[-1])


def _render_view(engine: Any, depsgraph: Any, session: Session, is_last: bool) -> None:
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    settings = final_settings(scene, view_layer, engine.resolution_x, engine.resolution_y)
    options, delivery = long_render.options_of(scene), delivery_of(scene, view_layer)
    if engine.is_preview:
        settings = replace(
            settings, samples=PREVIEW_SAMPLES, max_depth=PREVIEW_DEPTH, integrator=Integrator.PATH
        )
    else:
        saved_frames.check_output_folder(depsgraph.scene)
        settings = long_render.prepare(options, settings)

    def show_status(text: str) -> None:
        engine.update_stats("", text)

    show_status("Exporting")
    description = session.exporter.export_frame(engine, depsgraph, settings)
    if not engine.is_preview:
        unsupported.report(engine, depsgraph, session.exporter.notes)
        saved_frames.record(engine, depsgraph, description.camera)
        # From here on, touching the depsgraph or what came from it would crash Blender. With a
        # window it is kept, as Cycles keeps it, since the interface may be reading it.
        if is_last and bpy.app.background:
            engine.free_blender_memory()
    if engine.should_stop() or not precompile.wait(show_status, engine.should_stop):
        return
    show_status("Building")
    built = session.build(description, settings.threads, engine.should_stop)
    if built is None:
        return

    opened = long_render.open_job(engine, options, delivery, description, built, settings)
    with opened as (job, after_step):
        writer = ResultWriter(engine, delivery, job)
        _refine(engine, job, after_step, writer.write_progress)
        if delivery.is_denoised and not engine.should_stop():
            show_status("Denoising")
            writer.denoise()
        writer.write_all()


def _refine(
    engine: Any,
    job: RenderJob,
    after_step: Callable[[], None],
    show_picture: Callable[[], None],
) -> None:
    """Steps the job until it ends or the user stops it, and shows its progress."""
    next_display = began = time.perf_counter()
    while not job.is_finished and not engine.should_stop():
        job.step()
        after_step()
        started = time.perf_counter()
        if started < next_display or engine.should_stop():
            continue
        left = timedelta(seconds=round(job.seconds_left))
        engine.update_stats(
            "", f"Sample {job.samples_done}/{job.settings.samples} | Remaining: {left}"
        )
        engine.update_progress(job.progress)
        if bpy.app.background:  # Nobody sees the pixels, and each status is a line in the log.
            next_display = started + LOG_INTERVAL_S
        else:
            show_picture()
            affordable_s = (time.perf_counter() - started) / DISPLAY_SHARE
            # Early pictures change fastest, so the wait is never longer than the render so far.
            next_display = started + min(affordable_s, started - began)
