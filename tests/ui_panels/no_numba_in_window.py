"""What test_window.py runs in a Blender that has a window, and neither Numba nor llvmlite."""

import sys

import bpy

from studio import enable_addon, window

sys.modules.update(numba=None, llvmlite=None)  # Importing them fails as if they were absent.


def steps():
    from seidel.engine.blender.viewport import display
    from seidel.ui_panels import render

    notices, draw_notice = [], render.draw_notice
    render.draw_notice = lambda *given, **more: (
        notices.append(given[2]) or draw_notice(*given, **more)
    )

    enable_addon()
    scene, properties = bpy.context.scene, window.area("PROPERTIES").spaces.active
    scene.render.engine = "SEIDEL"
    scene.camera.data.seidel.model = "LENS"
    bpy.context.view_layer.objects.active = scene.camera
    for tab in ("DATA", "RENDER"):
        yield from window.pause(0.3)
        properties.context = tab
    yield from window.until(lambda: any("pip install" in notice for notice in notices))

    window.area("VIEW_3D").spaces.active.shading.type = "RENDERED"
    yield from window.until(lambda: display._viewports)
    (view,) = display._viewports
    yield from window.until(lambda: "pip install" in (view._export_error or view.renderer.status))
    yield from window.pause(0.3)
    print("All checked")


window.drive(steps())
