"""A screenshot of focus zones in the camera view, beside their panel."""

import bpy
from cameras import put_zone_on, table_top
from interface import widen_the_properties_editor

from studio import build, enable_addon, window


def steps() -> window.Steps:
    enable_addon()
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.render.engine = "SEIDEL"
    balls = table_top()
    camera = build.camera((0, -0.4, 0.11), (0, 0.3, 0.04))
    bpy.context.view_layer.objects.active = camera
    settings = camera.data.seidel
    put_zone_on(balls[0])
    settings.af_zones[0].width, settings.af_zones[0].height = 0.12, 0.2
    bpy.ops.seidel.add_focus_zone()
    settings.af_zones[1].x = 0.58
    settings.af_mode = "AVERAGE"
    for panel in bpy.types.Panel.__subclasses__():
        if panel.__name__.startswith("DATA_PT_") and "SEIDEL" in getattr(
            panel, "COMPAT_ENGINES", ()
        ):
            panel.COMPAT_ENGINES.discard("SEIDEL")  # Leaves room for the panel that matters here.
    yield from widen_the_properties_editor()
    window.area("PROPERTIES").spaces.active.context = "DATA"
    space = window.area("VIEW_3D").spaces.active
    space.region_3d.view_perspective, space.region_3d.view_camera_zoom = "CAMERA", 24
    space.overlay.show_extras = space.overlay.show_cursor = space.overlay.show_floor = False
    yield from window.pause(2)
    window.screenshot("docs/images/autofocus.jpg")


if __name__ == "__main__":
    window.run(__file__, steps)
