"""Scenes with caustics, and further Blenders, for the tests of long renders and of the zips."""

import subprocess
import sys
import textwrap

import numpy as np

from studio import ROOT


def caustic_scene(samples=8, size=(32, 24)):
    """Dispersive glass on a textured floor, so photons and node programs both have work."""
    from studio import build, render

    scene = build.new_scene(size, world=(0.05, 0.05, 0.05))
    floor = build.diffuse()
    noise = build.add_node(floor, "TexNoise")
    picture = build.add_node(floor, "TexImage", Vector=noise.outputs["Color"])
    picture.image = build.image(np.random.default_rng(1).integers(5, 16, (4, 4, 3)) / 16)
    shader = next(node for node in floor.node_tree.nodes if node.type == "BSDF_DIFFUSE")
    build.set_inputs(shader, Color=picture.outputs["Color"])
    build.place(build.plane(floor), scale=4).name = "Floor"
    glass = build.glass()
    glass.seidel.abbe_number = 30
    build.place(build.sphere(glass, 2), at=(0, 0, 0.8), scale=0.6).name = "Ball"
    build.light("POINT", 200, (-1.5, 0, 4)).name = "Lamp"
    build.camera((0, -4, 3))
    render.configure("SEIDEL", samples, max_depth=6)
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    return scene


def blender_command(script, source, *options):
    """Runs `source` in a new Blender of the kind that the tests are running in."""
    import bpy

    script.write_text("import bpy, sys\n" + textwrap.dedent(source), encoding="utf-8")
    if not bpy.app.binary_path:
        return [sys.executable, script]
    background = "--background", "--factory-startup", "--python-exit-code", "1"
    return [bpy.app.binary_path, *background, *options, "--python", script]


def checkout_command(script, source, *options):
    """The same, with this checkout enabled and `studio` importable."""
    paths = [str(ROOT / "scripts"), *sys.path]
    preamble = f"sys.path += {paths!r}\nimport studio\nstudio.enable_addon()\n"
    return blender_command(script, preamble + textwrap.dedent(source), *options)


def succeed(command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def assert_same_picture(picture, reference):
    """To the last few bits of a float: far closer than two renders with other samples come."""
    assert reference[..., :3].mean() > 0.01
    np.testing.assert_allclose(picture, reference, rtol=1e-5, atol=1e-6)
