"""What test_window.py runs inside a Blender that has a window."""

import threading

import bpy
import numpy as np

import seidel
from seidel.engine.blender.export.meshes.evaluated import MeshSource
from seidel.engine.blender.viewport import display
from studio import build, enable_addon, render, resources, window


def viewport_threads():
    return [thread for thread in threading.enumerate() if thread.name == "Seidel viewport"]


def shade(kind):
    window.area("VIEW_3D").spaces.active.shading.type = kind


def settled():
    """Wait for the viewport to finish and draw."""
    yield from window.pause(0.1)
    yield from window.until(lambda: display._viewports)
    (view,) = display._viewports
    yield from window.until(lambda: view.renderer.is_idle and not view.has_news())
    assert view.renderer.status == "Rendering done", view.renderer.status
    return view.renderer.image


def the_viewport_follows_edits_without_exporting_meshes_again():
    exported = []
    read = MeshSource.__init__
    MeshSource.__init__ = lambda *arguments: exported.append(1) or read(*arguments)
    cube, light = bpy.data.objects["Cube"], bpy.data.lights["Light"]
    shader = cube.active_material.node_tree.nodes["Principled BSDF"]
    shade("RENDERED")
    grey = yield from settled()
    assert len(exported) == 1

    cube.select_set(False)
    assert (yield from settled()) is grey, "selecting must not restart the render"

    build.set_inputs(shader, Base_Color=(0, 1, 0))
    green = yield from settled()
    assert green[..., 0].sum() < 0.95 * grey[..., 0].sum()
    yield from window.pause(0.1)
    shown = window.on_screen(window.area("VIEW_3D"))
    red, greenness, _ = shown[len(shown) // 2 + 10, shown.shape[1] // 2 + 10]
    assert greenness > red + 0.05

    light.energy *= 4
    assert (yield from settled())[..., 1].sum() > 1.1 * green[..., 1].sum()
    cube.location.z = 100
    assert np.ptp((yield from settled())[..., 1]) < 1e-4
    cube.location.z = 0
    small = yield from settled()
    assert len(exported) == 1

    for vertex in cube.data.vertices:
        vertex.co *= 1.5
    assert (yield from settled())[..., 1].sum() > 1.1 * small[..., 1].sum()
    assert len(exported) == 2
    MeshSource.__init__ = read


def the_viewport_follows_frames_edit_mode_and_hiding():
    cube, scene = bpy.data.objects["Cube"], bpy.context.scene
    rest = yield from settled()
    cube.modifiers.new("Wave", "WAVE").width = 5
    waved = yield from settled()
    scene.frame_set(8)
    assert not np.array_equal((yield from settled()), waved)
    cube.modifiers.clear()
    with window.inside(window.area("VIEW_3D")):
        bpy.ops.object.mode_set(mode="EDIT")
    np.testing.assert_allclose((yield from settled()), rest, atol=1e-4)
    with window.inside(window.area("VIEW_3D")):
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.transform.resize(value=(0.7, 0.7, 0.7))
    assert (yield from settled())[..., 1].sum() < 0.95 * rest[..., 1].sum()
    with window.inside(window.area("VIEW_3D")):
        bpy.ops.object.mode_set(mode="OBJECT")
    cube.hide_set(True)
    assert np.ptp((yield from settled())[..., 1]) < 1e-4
    cube.hide_set(False)


def camera_view_looks_through_the_real_lens():
    view = window.area("VIEW_3D").spaces.active.region_3d
    view.view_perspective = "CAMERA"
    assert (yield from settled())[0, 0, 0] > 0.01
    camera = bpy.data.cameras["Camera"].seidel
    camera.model, camera.lens_preset = "LENS", "FISHEYE_10"
    through_lens = yield from settled()
    assert through_lens[0, 0, 0] == 0, "the corner is outside a fisheye's image circle"
    assert through_lens[..., 1].max() > 0.05
    camera.model = "BLENDER"
    view.view_perspective = "PERSP"


def a_render_region_shows_the_same_pixels_as_the_whole_view():
    space = window.area("VIEW_3D").spaces.active
    whole = yield from settled()
    space.render_border_min_x, space.render_border_max_x = 0.5, 1
    space.render_border_min_y, space.render_border_max_y = 0, 0.5
    space.use_render_border = True
    part = yield from settled()
    height, width, _ = part.shape
    assert abs(2 * width - whole.shape[1]) <= 1
    assert render.block_difference(part, whole[:height, -width:]) < 0.05
    space.use_render_border = False


def fifty_resizes_and_restarts_leak_nothing():
    scene = bpy.context.scene
    scene.seidel.preview_samples = 0
    for cycle in range(60):
        if cycle == 10:
            shade("WIREFRAME")
            yield from window.until(lambda: not viewport_threads())
            memory_mb, threads = resources()
        shade("RENDERED")
        yield from window.until(
            lambda: any(v.renderer.image is not None for v in display._viewports)
        )
        scene.render.preview_pixel_size = "24"[cycle % 2]
        yield from window.pause(0.02)
        shade("WIREFRAME")
        yield from window.until(lambda: not display._viewports)
    yield from window.until(lambda: not viewport_threads())
    print("Memory and threads:", (memory_mb, threads), "then", resources())
    assert resources()[0] < memory_mb + 30
    assert resources()[1] <= threads


def every_panel_draws():
    """Blender only prints an exception in a panel, so the test also searches the output."""
    properties = window.area("PROPERTIES")
    tabs = {"Cube": ["OBJECT", "MATERIAL"], "Light": ["OBJECT", "DATA"], "Camera": ["DATA"]}
    bpy.data.lights["Light"].type = "SPOT"
    for name, own_tabs in tabs.items():
        bpy.context.view_layer.objects.active = bpy.data.objects[name]
        yield from window.pause(0.05)
        for tab in [*own_tabs, "VIEW_LAYER", "WORLD", "RENDER"]:
            properties.spaces.active.context = tab
            # A search opens every panel that has a match, and so draws all of them.
            for text in ("e", ""):
                properties.spaces.active.search_filter = text
                yield from window.pause(0.02)


def the_quality_menu_responds_to_the_pointer():
    properties = window.area("PROPERTIES")
    properties.spaces.active.context = "RENDER"
    yield from window.point_at_property(properties, "quality")
    yield from window.xdotool("click", 1)
    yield from window.xdotool("key", "f")
    yield from window.until(lambda: bpy.context.scene.seidel.quality == "FINAL", 10)


def a_material_gets_a_preview():
    material = build.diffuse((0, 0, 1))
    preview = material.preview_ensure()
    material.asset_mark()
    material.asset_generate_preview()

    def is_blue():
        pixels = np.reshape(preview.image_pixels_float[:], (-1, 4))
        return len(pixels) and pixels[:, 2].mean() > pixels[:, 0].mean() + 0.1

    yield from window.until(is_blue)


def start_a_long_render():
    scene = bpy.context.scene
    scene.seidel.samples, scene.seidel.use_adaptive_sampling = 1_000_000, False
    scene.render.resolution_percentage = 10
    view = window.area("VIEW_3D")
    yield from window.point_at(view.x + 200, view.y + 100)
    yield from window.xdotool("key", window.F12)
    yield from window.until(lambda: bpy.app.is_job_running("RENDER"), 20)
    yield from window.pause(1.5)


def escape_stops_f12_and_keeps_the_picture():
    yield from start_a_long_render()
    yield from window.xdotool("key", "Escape")
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"), 20)
    assert render.result()[..., 1].max() > 0.1


def loading_a_file_and_disabling_in_mid_render_leave_no_thread():
    shade("RENDERED")
    yield from start_a_long_render()
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    yield from window.until(lambda: threading.active_count() == 1, 20)
    bpy.context.scene.render.engine = "SEIDEL"
    shade("RENDERED")
    yield from window.until(viewport_threads)
    seidel.unregister()
    yield from window.pause(0.2)
    assert threading.active_count() == 1


def steps():
    enable_addon()
    bpy.context.preferences.view.render_display_type = "NONE"
    scene = bpy.context.scene
    scene.render.engine = "SEIDEL"
    # Drawing is in software here, and takes most of the test's time.
    bpy.context.preferences.system.viewport_aa = "OFF"
    scene.view_settings.view_transform = "Standard"
    scene.seidel.preview_samples, scene.render.preview_pixel_size = 2, "4"
    window.area("VIEW_3D").spaces.active.overlay.show_overlays = False
    yield from window.check_each(
        the_viewport_follows_edits_without_exporting_meshes_again,
        the_viewport_follows_frames_edit_mode_and_hiding,
        camera_view_looks_through_the_real_lens,
        a_render_region_shows_the_same_pixels_as_the_whole_view,
        fifty_resizes_and_restarts_leak_nothing,
        every_panel_draws,
        the_quality_menu_responds_to_the_pointer,
        a_material_gets_a_preview,
        escape_stops_f12_and_keeps_the_picture,
        loading_a_file_and_disabling_in_mid_render_leave_no_thread,
    )


window.drive(steps())
