"""What test_autofocus_window.py runs inside a Blender that has a window."""

import bpy
import numpy as np
import pytest
from bpy_extras.view3d_utils import location_3d_to_region_2d

from seidel.engine.blender.viewport.view_camera import export_view
from seidel.engine.kernels.cameras import CameraRay, chief_ray, pixel_footprint
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.camera.tables import build_camera
from studio import build, enable_addon, render, window


def view_region():
    return next(region for region in window.area("VIEW_3D").regions if region.type == "WINDOW")


def on_window(point):
    region = view_region()
    x, y = location_3d_to_region_2d(region, region.data, point)
    return round(region.x + x), round(region.y + y)


def start(operator, **options):
    with window.inside(window.area("PROPERTIES")):
        assert operator("INVOKE_DEFAULT", **options) == {"RUNNING_MODAL"}
    yield from window.pause(0.2)


def the_view_s_rays_go_where_blender_draws(ball):
    region, space = view_region(), window.area("VIEW_3D").spaces.active
    view = export_view(region.data, space, bpy.context.evaluated_depsgraph_get())
    x, y = on_window(ball.location)
    ray = CameraRay(pixel_x=x - region.x, pixel_y=y - region.y)
    camera = build_camera(view, RenderSettings(region.width, region.height))
    chief_ray(camera, ray)
    miss = np.linalg.norm(np.cross(np.array(ball.location) - ray.origin, ray.direction))
    assert miss < 1.5 * pixel_footprint(camera, ball.location), region.data.view_perspective


def a_click_places_a_zone_and_autofocus_uses_it(camera, ball):
    x, y = on_window(ball.location)
    yield from start(bpy.ops.seidel.place_focus_zone)
    yield from window.point_at(x, y)
    yield from window.xdotool("click", 1)
    yield from window.until(lambda: camera.seidel.af_zones, 10)
    yield from window.pause(0.5)
    red, green, _ = window.on_screen()[y - 40 : y + 40, x - 40 : x + 40].T
    assert (green - red > 0.3).sum() > 20, "the zone is not drawn"

    picture = render.render(samples=1)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(4.5, abs=0.1)
    assert np.array_equal(render.result(), picture)


def a_drag_with_shift_adds_a_zone_of_that_size(camera):
    yield from start(bpy.ops.seidel.place_focus_zone)
    yield from window.point_at(*on_window((-0.9, 0, -0.45)))
    yield from window.xdotool("keydown", "shift", "mousedown", 1)
    yield from window.point_at(*on_window((0, 0, 0.45)))
    yield from window.xdotool("mouseup", 1, "keyup", "shift")
    yield from window.pause(0.3)
    _, zone = camera.seidel.af_zones
    expected = (0.375 - camera.shift_x, 0.5, 0.25, 1 / 3)
    assert (zone.x, zone.y, zone.width, zone.height) == pytest.approx(expected, abs=0.02)


def the_bake_runs_from_its_dialog(camera):
    yield from window.point_at(200, 250)
    yield from start(bpy.ops.seidel.bake_autofocus, frame_start=1, frame_end=3)
    yield from window.pause(0.5)
    yield from window.xdotool("key", "Return")
    yield from window.until(lambda: camera.animation_data, 60)


def steps():
    enable_addon()
    scene = bpy.context.scene
    bpy.data.batch_remove(list(bpy.data.objects))
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "SEIDEL", 32, 24
    scene.render.resolution_percentage = 100
    ball = build.place(build.sphere(build.emission()), (1, 0, 0.5), 0.5)
    bpy.context.view_layer.objects.active = build.camera((0, -5, 0), shift_x=0.05)
    camera = scene.camera.data
    yield from window.pause(0.5)
    window.area("PROPERTIES").spaces.active.context = "DATA"
    view = view_region().data
    view.view_camera_zoom, view.view_camera_offset = 8, (0.03, -0.02)
    for view.view_perspective in "PERSP", "ORTHO", "CAMERA":
        yield from window.pause(0.5)
        the_view_s_rays_go_where_blender_draws(ball)
    yield from a_click_places_a_zone_and_autofocus_uses_it(camera, ball)
    yield from a_drag_with_shift_adds_a_zone_of_that_size(camera)
    yield from the_bake_runs_from_its_dialog(camera)
    print("All checked")


if __name__ == "__main__":
    window.drive(steps())
