"""Milliseconds from a lens edit to its redrawn figures and cross-section, and to import a file."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import bpy

from studio import build

# isort: split
from seidel.engine.blender.camera.lens_view import lens_view
from seidel.engine.optics.apertures import crossings
from seidel.engine.optics.prescription import MAX_SURFACES, Prescription, Surface
from seidel.engine.optics.presets import PRESETS, load_preset
from seidel.ui_panels.lens_editor import cross_section

DIAGRAM_PIXELS = 400


def milliseconds(action: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return 1000 * median(times)


def edit_and_redraw() -> None:
    scene = bpy.context.scene
    camera = scene.camera.data
    camera.seidel.surfaces[1].radius += 0.001
    for _panel in range(4):
        view = lens_view(camera, scene)
    view.angle_of_view(view.film_width_mm, "X")
    view.angle_of_view(view.film_height_mm, "Y")
    crossings(view.lens)
    cross_section(camera, scene, DIAGRAM_PIXELS)


def longest_lens() -> Prescription:
    """A real lens in front of enough flat plates to reach the limit."""
    lens = load_preset("ASPHERIC_50")
    face = Surface(thickness_mm=0.1, diameter_mm=60.0)
    plate = (replace(face, glass=lens.surfaces[0].glass), face)
    plates = plate * ((MAX_SURFACES - len(lens.surfaces)) // 2)
    return Prescription(
        (*lens.surfaces[:-1], replace(lens.surfaces[-1], thickness_mm=1.0), *plates)
    )


def main() -> None:
    scene = build.new_scene()
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    settings = scene.camera.data.seidel
    settings.model = "LENS"
    print(f"{'Lens':<18}{'Surfaces':>9}{'Edit to redraw':>16}{'Import':>10}")
    lenses = {preset: load_preset(preset) for preset in PRESETS} | {"Longest": longest_lens()}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "a.lens"))
        for name, lens in lenses.items():
            settings.set_lens(lens)
            bpy.ops.seidel.export_lens(filepath=path)
            importing = milliseconds(lambda: bpy.ops.seidel.import_lens(filepath=path), 3)
            editing = milliseconds(edit_and_redraw)
            print(f"{name:<18}{len(lens.surfaces):>9}{editing:>13.1f} ms{importing:>7.1f} ms")


if __name__ == "__main__":
    main()
