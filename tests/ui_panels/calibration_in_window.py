"""What test_calibration_window.py runs. It leaves a screenshot in the folder that it is given."""

import sys
from pathlib import Path

import bpy

from seidel.ui_panels.calibration import SEIDEL_PT_calibration
from studio import enable_addon, window

FOLDER = Path(sys.argv[1])


def the_panel_is_drawn(scene):
    for panel in bpy.types.Panel.__subclasses__():
        if panel.__name__.startswith("DATA_PT"):
            getattr(panel, "COMPAT_ENGINES", set()).discard("SEIDEL")
    bpy.context.view_layer.objects.active = scene.camera
    yield from window.pause(0.2)
    area = window.area("PROPERTIES")
    area.spaces.active.context = "DATA"
    yield from window.pause(0.3)
    yield from window.point_at_property(area, "use_calibration_files")
    yield from window.xdotool("click", 1)
    yield from window.until(lambda: scene.seidel.use_calibration_files, 10)
    window.screenshot(FOLDER / "panel.png", area)


def saved_from_the_browser(operator, name, **arguments):
    with window.inside(window.area("PROPERTIES")):
        operator("INVOKE_DEFAULT", **arguments)
    yield from window.pause(0.5)
    window.screenshot(FOLDER / f"{name}.png")
    with window.inside(window.area("FILE_BROWSER")):
        bpy.ops.file.execute()
    yield from window.until((FOLDER / name).exists, 30)
    yield from window.pause(0.3)


def an_animation_gets_its_files(scene):
    scene.render.filepath, scene.frame_end, scene.seidel.samples = f"{FOLDER}/", 2, 1
    scene.render.image_settings.file_format = "OPEN_EXR"
    bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from window.until((FOLDER / "0002.json").exists, 300)
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"))
    assert b"worldToCamera\0m44f" in (FOLDER / "0002.exr").read_bytes()


def steps():
    SEIDEL_PT_calibration.bl_options = set()
    enable_addon()
    view, scene, export = bpy.context.preferences.view, bpy.context.scene, bpy.ops.seidel
    view.filebrowser_display_type, view.render_display_type = "SCREEN", "NONE"
    scene.render.engine, scene.render.resolution_percentage = "SEIDEL", 4
    yield from the_panel_is_drawn(scene)
    path = str(FOLDER / "camera.json")
    yield from saved_from_the_browser(export.export_calibration, "camera.json", filepath=path)
    yield from saved_from_the_browser(export.export_st_maps, "pinhole.json", directory=str(FOLDER))
    yield from an_animation_gets_its_files(scene)
    print("All checked", flush=True)


window.drive(steps())
