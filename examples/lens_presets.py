"""Every preset wide open on one chart, with lamps far behind it to show the bokeh."""

import itertools

import bpy
import numpy as np

from studio import build, render, window

# isort: split
from seidel.engine.blender.camera.lens_view import lens_view, match_frame
from seidel.engine.optics.presets import PRESETS

TILE = (264, 176)
COLUMNS = 3
SAMPLES = 256
BLUR_PER_WIDTH = 0.08
NEAREST_FOCAL_LENGTHS = 14
ANAMORPHIC_SUBJECT_M = 3.0
LAMP_DISTANCES = 6


def chart(label: str, distance: float, half_width: float) -> None:
    """The camera looks down, so the chart lies in a plane of constant Z."""
    text = bpy.data.curves.new("Label", "FONT")
    text.body, text.align_x, text.align_y = label, "CENTER", "CENTER"
    text.materials.append(build.emission())
    build.place(text, (0, 0, -distance), 0.14 * half_width)
    mark = build.plane(build.emission((0.5, 0.7, 1)))
    for x, y in itertools.product((-0.92, 0, 0.92), (-0.59, 0.59)):
        build.place(mark, (x * half_width, y * half_width, -distance), 0.02 * half_width)

    far, far_half_width = LAMP_DISTANCES * distance, LAMP_DISTANCES * half_width
    lamp = build.sphere(build.emission((1, 0.6, 0.25), 6), subdivisions=2)
    for x, y in itertools.product(np.linspace(-0.8, 0.8, 5), (-0.36, 0.36)):
        build.place(lamp, (x * far_half_width, y * far_half_width, -far), 0.02 * far_half_width)


def through(preset: str) -> np.ndarray:
    scene = build.new_scene(TILE, world=(0.03, 0.035, 0.05))
    camera = build.camera((0, 0, 0), (0, 0, -1)).data
    scene.camera.rotation_euler = (0, 0, 0)
    camera.seidel.model, camera.seidel.lens_preset = "LENS", preset
    view = lens_view(camera, scene)
    if view.coverage < 1:
        bpy.ops.seidel.fit_sensor()
    focal_mm, f_number = view.figures.focal_length_mm, view.figures.f_number
    blurring_mm = focal_mm**2 / (f_number * camera.sensor_width * BLUR_PER_WIDTH)
    distance = max(blurring_mm, NEAREST_FOCAL_LENGTHS * focal_mm) / 1000
    if view.lens.is_anamorphic:
        distance = ANAMORPHIC_SUBJECT_M
    camera.dof.aperture_fstop, camera.dof.focus_distance = 1.0, distance
    match_frame(camera, scene)
    chart(PRESETS[preset].label, distance, distance * np.tan(camera.angle_x / 2))
    return render.render(samples=SAMPLES, max_depth=0)[..., :3]


def main() -> None:
    tiles = [np.pad(through(preset), ((1, 1), (1, 1), (0, 0))) for preset in PRESETS]
    rows = [np.hstack(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)]
    window.save("docs/images/lens_presets.jpg", np.vstack(rows[::-1]).clip(0, 1) ** (1 / 2.2))


if __name__ == "__main__":
    main()
