"""Each eye of a spherical stereo pair sees what it sees in Cycles."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from studio import build, render

PANORAMA = {"type": "PANO", "panorama_type": "EQUIRECTANGULAR"}
POLE_MERGE = {"use_pole_merge": True, "pole_merge_angle_from": 0.3, "pole_merge_angle_to": 1.0}
CASES = {
    "parallel": (PANORAMA, {"convergence_mode": "PARALLEL"}),
    "off axis": (PANORAMA, {"convergence_mode": "OFFAXIS", "pivot": "RIGHT"}),
    "toe in": (PANORAMA, {"convergence_mode": "TOE"}),
    "pole merge": (PANORAMA, POLE_MERGE),
    "fisheye": ({"type": "PANO", "panorama_type": "FISHEYE_EQUIDISTANT"}, {}),
    "mirror ball": ({"type": "PANO", "panorama_type": "MIRRORBALL"}, {}),
    "perspective": ({"lens": 15, "shift_x": 0.1, "clip_start": 0.5}, {}),
    "perspective, pole merge": ({"lens": 15}, {"convergence_mode": "PARALLEL", **POLE_MERGE}),
    "orthographic, which has none": ({"type": "ORTHO", "ortho_scale": 1}, {}),
}


def eyes(engine, folder):
    render.configure(engine, 16, max_depth=1)
    bpy.context.scene.render.filepath = str(folder / engine)
    bpy.ops.render.render(write_still=True)
    return np.array([render.read_image(folder / f"{engine}_{eye}.hdr")[..., :3] for eye in "LR"])


@pytest.mark.parametrize("case", CASES)
def test_both_eyes_match_cycles(scene, case, tmp_path):
    """The camera is tilted and rolled, in a box whose colour is the place that a ray hits."""
    glow = build.emission()
    place = build.add_node(glow, "NewGeometry").outputs["Position"]
    positive = build.add_node(glow, "Mapping", Vector=place, Location=(2, 2, 2))
    build.set_inputs(glow.node_tree.nodes["Shader"], Color=positive.outputs[0])
    build.place(build.cube(glow), scale=2)
    lens, stereo = CASES[case]
    camera = build.camera((0.1, 0.2, 0), **lens)
    camera.rotation_euler = 1.9, 0.4, 0.7
    pair = {"use_spherical_stereo": True, "interocular_distance": 0.6, "convergence_distance": 1}
    for name, value in (pair | stereo).items():
        setattr(camera.data.stereo, name, value)
    scene.render.use_multiview = True
    scene.render.image_settings.file_format = "HDR"  # Blender 4 cannot load one eye's EXR.

    theirs, ours = eyes("CYCLES", tmp_path), eyes("SEIDEL", tmp_path)
    between_eyes = abs(theirs[0] - theirs[1]).mean()
    assert between_eyes > 0.05
    assert np.median(abs(ours - theirs)) < 0.002
    assert abs(ours - theirs).mean() < 0.1 * between_eyes
