"""How quickly Seidel answers in a real window, on Blender's default scene."""

import statistics
import threading
import time
from collections.abc import Generator

import bpy

from studio import enable_addon, window

Timing = Generator[None, None, float]


def view_change() -> Timing:
    """From the draw that notices a new view until the renderer has an image of it."""
    from seidel.engine.blender.viewport import display

    (view,) = display._viewports
    yield from window.until(lambda: view.renderer.is_idle)
    submitted, image = view._submitted, view.renderer.image
    times = []

    def watch() -> None:  # On a thread, since Blender's own is busy drawing in software.
        for has_happened in (
            lambda: view._submitted is not submitted,
            lambda: view.renderer.image is not image,
        ):
            while not has_happened():
                time.sleep(0.001)
            times.append(time.perf_counter())

    threading.Thread(target=watch).start()
    window.area("VIEW_3D").spaces.active.region_3d.view_distance *= 0.97
    yield from window.until(lambda: len(times) == 2)
    return times[1] - times[0]


def escape() -> Timing:
    area = window.area("VIEW_3D")
    yield from window.point_at(area.x + 200, area.y + 200)
    yield from window.xdotool("key", window.F12)
    yield from window.pause(3)
    started = time.perf_counter()
    yield from window.xdotool("key", "Escape")
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"))
    return time.perf_counter() - started


def steps() -> window.Steps:
    started = time.perf_counter()
    enable_addon()
    print(f"Enabling the add-on: {time.perf_counter() - started:.3f} s")
    scene = bpy.context.scene
    scene.render.engine = "SEIDEL"
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.seidel.preview_samples = 1

    shading = window.area("VIEW_3D").spaces.active.shading
    shading.type = "RENDERED"
    yield from window.pause(1)
    changes = []
    for _ in range(9):
        changes.append((yield from view_change()))
    print(f"View change to first image: {statistics.median(changes):.3f} s (median of 9)")
    shading.type = "SOLID"

    scene.seidel.samples, scene.seidel.use_adaptive_sampling = 100_000, False
    stops = []
    for _ in range(3):
        stops.append((yield from escape()))
    print(f"Esc to stop at 1920 x 1080: {max(stops):.3f} s (worst of 3)")


if __name__ == "__main__":
    window.run(__file__, steps)
