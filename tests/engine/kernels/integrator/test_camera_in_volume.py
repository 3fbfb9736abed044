"""Cameras with an aperture, inside an absorbing volume."""

import math

import pytest

pytest.importorskip("bpy")
from studio import build, render


def fill_with_fog(density):
    fog = build.material("BsdfTransparent")
    volume = build.add_node(fog, "VolumeAbsorption", Color=(0, 0, 0), Density=density)
    build.set_inputs(fog.node_tree.nodes["Output"], Volume=volume.outputs[0])
    build.place(build.cube(fog), scale=8)


@pytest.mark.parametrize("model", ["BLENDER", "LENS"])
@pytest.mark.parametrize("radius", [0.3, 0.002])  # The small one is joined to the aperture.
def test_a_lamp_out_of_focus_is_dimmed_by_the_fog_before_it(scene, model, radius):
    build.place(build.plane(build.emission(strength=radius**-2)), scale=radius)
    camera = build.camera((0, 0, 5), clip_start=0.01).data
    camera.seidel.model = model
    camera.dof.use_dof, camera.dof.focus_distance, camera.dof.aperture_fstop = True, 0.6, 2
    clear = render.render()[..., :3].mean()
    fill_with_fog(0.1)
    # A real lens's rays start at its front glass, some centimetres on.
    assert render.render()[..., :3].mean() / clear == pytest.approx(math.exp(-0.5), rel=0.015)
