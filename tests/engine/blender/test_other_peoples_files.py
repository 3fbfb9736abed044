"""Files made for other engines, opened and rendered unchanged."""

import pytest

bpy = pytest.importorskip("bpy")
from studio import SHARED, build, render

FILES = sorted((SHARED / "blends").glob("*.blend")) or [
    pytest.param(None, marks=pytest.mark.skip("the third-party files in ../shared are absent"))
]
# Caustics are noisy in Cycles, so these need more samples to converge.
SAMPLES = {"glass_showcase": 512, "gltf_dispersion": 512, "cornell_box": 128}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path and path.stem)
def test_file_matches_cycles(path):
    if path.stem == "gltf_dispersion" and bpy.app.version < (4, 5):
        pytest.skip("this Blender cannot read files saved by Blender 5")
    scene = build.open_scene(path, (64, 40))
    scene.render.use_compositing = scene.render.use_sequencer = False
    # Cycles cannot find the caustics of a lamp of radius 0, and nor can paths alone.
    render.assert_matches_cycles(SAMPLES.get(path.stem, 32), integrator="PATH", ceiling=0.03)


@pytest.mark.parametrize("name", ["cornell_box", "three_lights"])
def test_file_matches_cycles_with_default_settings(shared, name):
    scene = build.open_scene(shared / "blends" / f"{name}.blend", (32, 24))
    scene.render.use_compositing = scene.render.use_sequencer = False
    render.assert_defaults_match_cycles(1024)
