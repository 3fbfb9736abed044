"""A screenshot of the lens panels, for the manual."""

import bpy
import numpy as np

from studio import enable_addon, window

SCROLL_NOTCHES = 16


def steps() -> window.Steps:
    from seidel.ui_panels.lens_editor import SEIDEL_PT_lens_surfaces

    SEIDEL_PT_lens_surfaces.bl_options = set()
    enable_addon()
    for panel in bpy.types.Panel.__subclasses__():
        if panel.__name__.startswith("DATA_PT"):
            getattr(panel, "COMPAT_ENGINES", set()).discard("SEIDEL")
    scene = bpy.context.scene
    scene.render.engine = "SEIDEL"
    bpy.context.view_layer.objects.active = scene.camera
    camera = scene.camera.data
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "WIDE_22"
    camera.dof.focus_distance = 2.0

    window.area("VIEW_3D").type = "PROPERTIES"
    screen = bpy.context.window_manager.windows[0].screen
    yield from window.pause(0.3)
    with window.inside(max(screen.areas, key=lambda area: area.width * area.height)):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.42)
    yield from window.pause(0.3)
    editors = sorted((a for a in screen.areas if a.type == "PROPERTIES"), key=lambda a: a.x)[:2]
    for area in editors:
        area.spaces.active.context = "DATA"
    yield from window.point_at(editors[1].x + 40, 500)
    yield from window.xdotool("click", "--repeat", SCROLL_NOTCHES, "--delay", 20, 5)
    yield from window.point_at(window.SCREEN[0], 0)
    yield from window.pause(1)
    window.save(
        "docs/images/lens_editor.jpg", np.hstack([window.on_screen(a)[22:-28] for a in editors])
    )


if __name__ == "__main__":
    window.run(__file__, steps)
