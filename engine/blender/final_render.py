"""F12, animations and material previews: one view layer of one frame into a render result."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

import bpy
import numpy as np

from ..kernels.film.passes import FilmPass, Source
from ..kernels.kinds import Integrator
from ..render.job import RenderJob
from ..render.settings import RenderSettings
from ..scene import cryptomatte
from ..scene.build import BuiltScene, SceneBuilder
from ..scene.description import SceneDescription
from . import denoise, passes, precompile, unsupported
from .calibration import saved_frames
from .delivery import Delivery, delivery_of
from .export.exporter import SceneExporter
from .export.render_settings import final_settings
from .farm import long_render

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
    view_layer = depsgraph.view_layer_eval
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

    pictures = _render_pictures(engine, options, delivery, description, built, settings)
    _deliver(engine, delivery.layer, built, settings, pictures)


def _render_pictures(
    engine: Any,
    options: long_render.Options,
    delivery: Delivery,
    description: SceneDescription,
    built: BuiltScene,
    settings: RenderSettings,
) -> dict[passes.Output, np.ndarray]:
    outputs, gain = delivery.outputs, delivery.gain

    def read(output: passes.Output) -> np.ndarray:
        pixels = job.read(output.source, output.item)
        is_scaled = output.source.source == Source.LIGHT and (gain != 1).any()
        return pixels * gain[: pixels.shape[2]] if is_scaled else pixels

    opened = long_render.open_job(engine, options, delivery, description, built, settings)
    with opened as (job, after_step):
        with _result(engine, settings, delivery.layer) as result:
            _refine(engine, job, after_step, result, lambda: read(passes.COMBINED))
        pictures = {output: read(output) for output in (passes.COMBINED, *outputs)}
        if delivery.is_denoised and not engine.should_stop():
            engine.update_stats("", "Denoising")
            guides = job.read(FilmPass.DENOISING_ALBEDO), job.read(FilmPass.DENOISING_NORMAL)
            for output, noisy in pictures.items():
                if output.source in passes.NOISY and output != passes.NOISY[output.source]:
                    pictures[output] = denoise.denoised(
                        noisy, *guides, settings.threads, engine.should_stop
                    )
    return pictures


def _deliver(
    engine: Any,
    layer: str,
    built: BuiltScene,
    settings: RenderSettings,
    pictures: dict[passes.Output, np.ndarray],
) -> None:
    """Empties `pictures`. Blender keeps two copies of each, so the film is freed before this."""
    for output in (each for each in pictures if each != passes.COMBINED):
        engine.add_pass(output.name, len(output.channels), output.channels, layer=layer)
    with _result(engine, settings, layer) as result:
        while pictures:
            output, pixels = pictures.popitem()
            _write(result, output.name, pixels)
    for matte in (each for each in settings.passes if each.source == Source.MATTE):
        names = built.passes.manifests.get(matte, ())
        for key, text in cryptomatte.metadata(f"{layer}.{matte.label}", names).items():
            engine.get_result().stamp_data_add_field(key, text)


@contextmanager
def _result(engine: Any, settings: RenderSettings, layer: str) -> Iterator[Any]:
    region = settings.region
    view = engine.active_view_get()
    result = engine.begin_result(0, 0, region.width, region.height, layer=layer, view=view)
    try:
        yield result
    finally:
        engine.end_result(result)


def _refine(
    engine: Any,
    job: RenderJob,
    after_step: Callable[[], None],
    result: Any,
    picture: Callable[[], np.ndarray],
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
            _write(result, passes.COMBINED.name, picture())
            engine.update_result(result)
            affordable_s = (time.perf_counter() - started) / DISPLAY_SHARE
            # Early pictures change fastest, so the wait is never longer than the render so far.
            next_display = started + min(affordable_s, started - began)


def _write(result: Any, name: str, pixels: np.ndarray) -> None:
    result.layers[0].passes[name].rect.foreach_set(pixels.ravel())
