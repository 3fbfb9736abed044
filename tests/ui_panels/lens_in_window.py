"""What test_lens_window.py runs. It leaves screenshots in the folder that it is given."""

import sys
from pathlib import Path

import bpy

from seidel.engine.blender import precompile
from seidel.ui_panels import lens_editor
from studio import enable_addon, window

FOLDER = Path(sys.argv[1])


def camera():
    """Looked up each time, because undo replaces it."""
    return bpy.context.scene.camera.data


def editors():
    screen = bpy.context.window_manager.windows[0].screen
    return sorted((area for area in screen.areas if area.type == "PROPERTIES"), key=lambda a: a.x)


def scroll(area, notches):
    yield from window.point_at(area.x + 40, area.y + 300)
    yield from window.xdotool("click", "--repeat", notches, "--delay", 5, 5)
    yield from window.pause(0.3)


def three_columns_of_lens_panels():
    for panel in bpy.types.Panel.__subclasses__():
        if panel.__name__.startswith("DATA_PT"):
            getattr(panel, "COMPAT_ENGINES", set()).discard("SEIDEL")
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    window.area("VIEW_3D").type = "PROPERTIES"
    for factor in (0.64, 0.5):
        yield from window.pause(0.2)
        with window.inside(editors()[0]):
            bpy.ops.screen.area_split(direction="VERTICAL", factor=factor)
    yield from window.pause(0.2)
    for area in editors():
        area.spaces.active.context = "DATA"
    camera().seidel.model = "LENS"
    camera().seidel.lens_preset = "ASPHERIC_50"
    camera().dof.aperture_fstop, camera().dof.focus_distance = 1.4, 2.0
    yield from window.pause(0.3)
    yield from scroll(editors()[1], 14)
    yield from scroll(editors()[2], 28)
    window.screenshot(FOLDER / "panels.png")


def an_edit_is_drawn_and_can_be_undone():
    area = editors()[2]
    bpy.ops.ed.undo_push(message="Before")
    before = window.on_screen(editors()[1])
    yield from window.point_at_property(area, "thickness")
    yield from window.xdotool("key", "minus")  # Negates the value under the pointer.
    yield from window.until(lambda: camera().seidel.lens_preset == "CUSTOM", 10)
    yield from window.pause(0.3)
    assert camera().seidel.focal_length == 0.0
    assert (window.on_screen(editors()[1]) != before).mean() > 0.02
    window.screenshot(FOLDER / "fault.png")
    yield from window.xdotool("key", "ctrl+z")
    yield from window.until(lambda: camera().seidel.lens_preset == "ASPHERIC_50", 10)
    assert round(camera().seidel.focal_length, 1) == 51.1


def a_dropped_file_is_imported_and_can_be_undone():
    (FOLDER / "SINGLET.DAT").write_text("50 0.1 1.5 4\n-50 0 1 4\n")
    with window.inside(editors()[0]):
        files = [{"name": "SINGLET.DAT"}]
        bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", True, directory=str(FOLDER), files=files)
    yield from window.until(lambda: len(camera().seidel.surfaces) == 2, 10)
    yield from window.xdotool("key", "ctrl+z")
    yield from window.until(lambda: len(camera().seidel.surfaces) == 25, 10)


def the_browser_saves_the_camera_that_it_was_opened_for():
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    other = bpy.data.cameras.new("Other")
    other.seidel.lens_preset = "WIDE_22"
    with window.inside(editors()[0]), bpy.context.temp_override(camera=other):
        bpy.ops.seidel.export_lens("INVOKE_DEFAULT", filepath=str(FOLDER / "saved.lens"))
    yield from window.pause(0.5)
    with window.inside(window.area("FILE_BROWSER")):
        bpy.ops.file.execute()
    yield from window.until((FOLDER / "saved.lens").exists, 10)
    assert "Wide Angle" in (FOLDER / "saved.lens").read_text()


def the_frame_follows_a_keyed_zoom():
    settings = camera().seidel
    settings.lens_preset = "ZOOM_70_210"
    for frame, zoom in ((1, 0.0), (9, 1.0)):
        settings.zoom = zoom
        settings.keyframe_insert("zoom", frame=frame)
    bpy.context.scene.frame_set(1)
    yield from window.until(lambda: camera().lens < 80, 10)
    bpy.context.scene.frame_set(9)
    yield from window.until(lambda: camera().lens > 200, 10)
    settings.model = "BLENDER"
    assert camera().lens == 50.0


def every_state_draws():
    settings = camera().seidel
    camera().animation_data_clear()
    for name, value in (
        ("model", "SPHERICAL"),
        ("model", "LENS"),
        ("lens_preset", "ANAMORPHIC_40"),
        ("lens_preset", "MIRROR_1000"),
        ("focus_mode", "FILM"),
        ("lens_preset", "FISHEYE_10"),
    ):
        setattr(settings, name, value)
        yield from window.pause(0.1)
    window.screenshot(FOLDER / "fisheye.png")
    settings.surfaces.clear()
    camera().update_tag()
    yield from window.pause(0.1)


def steps():
    for panel in lens_editor.classes:
        panel.bl_options = set()
    enable_addon()
    precompile.unregister()  # Nothing here renders.
    bpy.context.scene.render.engine = "SEIDEL"
    for check in (
        three_columns_of_lens_panels,
        an_edit_is_drawn_and_can_be_undone,
        a_dropped_file_is_imported_and_can_be_undone,
        the_browser_saves_the_camera_that_it_was_opened_for,
        the_frame_follows_a_keyed_zoom,
        every_state_draws,
    ):
        yield from check()
    assert "numba" not in sys.modules, "the panels must never wait for the compiler"
    print("All checked", flush=True)


window.drive(steps())
