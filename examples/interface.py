"""Screenshots of a real window, for the manual."""

import bpy
import numpy as np

from studio import build, enable_addon, window

TABS = (("Gem", "RENDER"), ("Gem", "VIEW_LAYER"), ("Gem", "MATERIAL"), ("Spot", "DATA"))


def still_life() -> None:
    bpy.data.batch_remove(list(bpy.data.objects))
    scene = bpy.context.scene
    scene.render.engine = "SEIDEL"
    scene.seidel.preview_samples = 48
    build.place(build.plane(build.diffuse((0.35, 0.35, 0.38))), scale=30)
    diamond = build.glass()
    diamond.name, diamond.seidel.medium = "Diamond", "DIAMOND"
    build.place(build.brilliant(diamond), (0, 0, 0.68), rotation=(0.711, 0, 0.6)).name = "Gem"
    build.place(build.sphere(build.glossy((1, 0.76, 0.34), 0.2)), (-1.9, 1.4, 0.7), 0.7)
    build.place(build.sphere(build.glass(color=(0.6, 0.85, 1))), (1.9, 1, 0.6), 0.6)
    build.light(
        "SPOT", 3000, (-4, 3, 7), (0, 0, 0), spot_size=0.9, spot_blend=0.6, shadow_soft_size=0.3
    )
    build.light("AREA", 150, (2, -4, 5), (0, 0, 0), size=3)
    build.camera((0, -8, 4.5), (0, 0, 0.4))


def widen_the_properties_editor() -> window.Steps:
    with window.inside(window.area("OUTLINER")):
        bpy.ops.screen.area_close()
    yield from window.pause(0.3)
    edge = window.area("PROPERTIES").x - 1
    yield from window.point_at(edge, 500)
    yield from window.xdotool("mousedown", 1)
    for distance in (60, 130):
        yield from window.point_at(edge - distance, 500)
    yield from window.xdotool("mouseup", 1)
    yield from window.point_at(window.SCREEN[0], 0)


def steps() -> window.Steps:
    enable_addon()
    from seidel.engine.blender.viewport import display

    still_life()
    yield from widen_the_properties_editor()
    properties = window.area("PROPERTIES")
    tabs = []
    for name, tab in TABS:
        bpy.context.view_layer.objects.active = bpy.data.objects[name]
        yield from window.pause(0.3)
        properties.spaces.active.context = tab
        yield from window.pause(1)
        tabs.append(window.on_screen(properties)[-560:])
    window.save("docs/images/panels.png", np.hstack(tabs))

    properties.spaces.active.context = "RENDER"
    space = window.area("VIEW_3D").spaces.active
    space.region_3d.view_perspective, space.region_3d.view_camera_zoom = "CAMERA", 28
    space.overlay.show_extras = space.overlay.show_cursor = space.overlay.show_floor = False
    space.shading.type = "RENDERED"
    yield from window.pause(1)
    yield from window.until(lambda: all(view.renderer.is_idle for view in display._viewports), 500)
    yield from window.pause(1)
    window.screenshot("docs/images/window.jpg")


if __name__ == "__main__":
    window.run(__file__, steps)
