"""What test_passes_window.py runs. It leaves screenshots in the folder that it is given."""

import sys
from pathlib import Path

import bpy

from seidel.ui_panels import view_layer
from studio import enable_addon, every_pass, render, window

FOLDER = Path(sys.argv[1])


def the_panels_are_drawn(scene):
    area = window.area("PROPERTIES")
    with window.inside(area):
        bpy.ops.screen.screen_full_area()
    yield from window.pause(0.3)
    for tab in "VIEW_LAYER", "WORLD", "OBJECT":
        window.area("PROPERTIES").spaces.active.context = tab
        yield from window.pause(0.5)
        window.screenshot(FOLDER / f"{tab.lower()}.png", window.area("PROPERTIES"))


def f12_delivers_them(scene):
    bpy.ops.render.render("INVOKE_DEFAULT")
    yield from window.pause(0.2)
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"), 300)
    passes = render.passes()
    assert passes["Combined"][..., :3].mean() > 0.01 and passes["CryptoObject00"].any()


def steps():
    for panel in view_layer.classes:
        panel.bl_options = set()
    enable_addon()
    scene, view = bpy.context.scene, bpy.context.preferences.view
    view.ui_scale, view.render_display_type = 0.8, "NONE"
    scene.render.engine, scene.render.resolution_percentage, scene.seidel.samples = "SEIDEL", 4, 2
    every_pass.switch_on(scene.view_layers[0])
    yield from the_panels_are_drawn(scene)
    yield from f12_delivers_them(scene)
    print("All checked", flush=True)


window.drive(steps())
