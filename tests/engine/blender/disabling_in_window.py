"""What test_disabling.py runs inside a Blender that has a window."""

import sys
import threading
from pathlib import Path

import bpy

import seidel
from seidel.engine.blender import render_engine
from seidel.engine.render import job
from seidel.engine.render.farm import checkpoint
from studio import build, enable_addon, window

FOLDER = Path(sys.argv[1])
ENDLESS = 1 << 24
stepped = []  # The sample count of each job that has taken a step, as it stood then.


def record_steps():
    step = job.RenderJob.step
    job.RenderJob.step = lambda self: (step(self), stepped.append(self.samples_done))


def start(**options):
    stepped.clear()
    with window.inside(window.area("VIEW_3D")):
        bpy.ops.render.render("INVOKE_DEFAULT", **options)
    yield from window.until(lambda: any(stepped))


def disable_and_enable(job_type="RENDER"):
    assert not job_type or bpy.app.is_job_running(job_type)
    seidel.unregister()
    steps_taken = len(stepped)
    yield from window.until(lambda: not render_engine.SeidelRenderEngine.is_registered, 60)
    yield from window.until(lambda: threading.active_count() == 1, 60)
    assert not bpy.app.is_job_running("RENDER")
    assert len(stepped) == steps_taken
    seidel.register()
    bpy.context.scene.render.engine = "SEIDEL"
    yield from window.pause(0.1)


def f12_stops_and_keeps_its_checkpoint():
    scene = bpy.context.scene
    scene.seidel.checkpoint_folder = str(FOLDER / "checkpoints")
    yield from start(write_still=True)
    yield from disable_and_enable()
    (path,) = (FOLDER / "checkpoints").iterdir()
    assert checkpoint.load(path).samples_done == stepped[-1]
    scene.seidel.checkpoint_folder = ""


def an_animation_stops():
    bpy.context.scene.render.use_persistent_data = True
    yield from start(animation=True)
    yield from disable_and_enable()


def enabling_at_once_as_an_update_does_leaves_a_working_engine():
    yield from start(animation=True)
    seidel.unregister()
    seidel.register()
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"), 60)
    yield from start()
    yield from disable_and_enable()


def a_preview_stops():
    from seidel.engine.blender import final_render

    final_render.PREVIEW_SAMPLES = ENDLESS
    stepped.clear()
    material = build.diffuse()
    material.node_tree.nodes["Shader"].inputs[0].default_value = (0, 0, 1, 1)
    material.asset_mark()
    material.asset_generate_preview()
    yield from window.until(lambda: any(stepped))
    yield from disable_and_enable("RENDER_PREVIEW")
    bpy.data.materials.remove(material)


def the_viewport_stops_along_with_f12():
    yield from start()
    window.area("VIEW_3D").spaces.active.shading.type = "RENDERED"
    yield from window.until(lambda: any(t.name == "Seidel viewport" for t in threading.enumerate()))
    yield from disable_and_enable()
    window.area("VIEW_3D").spaces.active.shading.type = "WIREFRAME"


def a_render_in_cycles_runs_to_its_end():
    scene, ended = bpy.context.scene, []
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.time_limit = ENDLESS, 1
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    bpy.app.handlers.render_complete.append(lambda *_: ended.append(True))
    with window.inside(window.area("VIEW_3D")):
        bpy.ops.render.render("INVOKE_DEFAULT")
    yield from window.pause(0.3)
    yield from disable_and_enable()
    assert ended


def steps():
    enable_addon()
    record_steps()
    bpy.context.preferences.view.render_display_type = "NONE"
    window.area("VIEW_3D").spaces.active.shading.type = "WIREFRAME"
    scene = bpy.context.scene
    scene.render.engine, scene.render.resolution_percentage = "SEIDEL", 2
    scene.render.filepath = str(FOLDER / "pictures" / "frame")
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    scene.seidel.samples, scene.seidel.use_adaptive_sampling = ENDLESS, False
    scene.view_layers.new("Second")
    yield from window.check_each(
        f12_stops_and_keeps_its_checkpoint,
        an_animation_stops,
        enabling_at_once_as_an_update_does_leaves_a_working_engine,
        a_preview_stops,
        the_viewport_stops_along_with_f12,
        a_render_in_cycles_runs_to_its_end,
    )


window.drive(steps())
