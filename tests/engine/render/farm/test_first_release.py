"""What the first release stored still opens whole. Never write these files again.

Blender 4.3 saved the scene, so that older Blenders read it too, and 5.2 rendered it with default
settings. Every build of Blender exports the same bits from it: nothing is rotated or smooth
shaded, the lens is focused by hand, and it has neither collection instances nor Voronoi textures,
whose hashes differ between 4.3 and 5.2.
"""

import shutil

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from seidel.engine.optics.formats.files import read_lens
from studio import ROOT, build, render

CHECKPOINT_SAMPLES = 64


@pytest.fixture
def folder(tmp_path):
    """A copy of the files, with the scene open."""
    shutil.copytree(ROOT / "tests" / "files" / "release_1", tmp_path, dirs_exist_ok=True)
    build.open_scene(tmp_path / "scene.blend", (24, 16))
    return tmp_path


def merged(folder):
    files = [{"name": path.name} for path in folder.glob("samples_*.exr")]
    assert bpy.ops.seidel.merge_renders(directory=str(folder), files=files) == {"FINISHED"}
    return render.read_image(folder / "merged.exr")


def assert_equal_within_noise(picture, reference):
    differences = (picture - reference)[..., :3].reshape(-1, 3)
    standard_error = differences.std(axis=0) / np.sqrt(len(differences))
    assert (np.abs(differences.mean(axis=0)) <= 4 * standard_error + 1e-6).all()
    assert (4 * standard_error < 0.1 * reference[..., :3].mean()).all()


def test_the_scene_and_its_exported_lens_open_whole(folder):
    scene = bpy.context.scene
    assert (scene.seidel.quality, scene.seidel.checkpoint_folder) == ("GOOD", "//checkpoints")
    assert bpy.data.materials["Flint"].seidel.abbe_number == 32
    assert bpy.data.lights["Spot"].seidel.falloff == "LINEAR"
    lens, notes = read_lens(folder / "camera.lens")
    assert lens == scene.camera.data.seidel.whole_prescription() and not notes
    assert (lens.name, lens.source) == ("Aspheric 50 mm f/1.2", "US 2019/0265441, example 2")
    front = lens.surfaces[0]
    assert (len(lens.surfaces), lens.stop_index, front.diameter_mm) == (25, 10, 42.98)
    assert (front.glass.abbe_number, front.aspheric[-1]) == (46.58, 2.00476e-18)


def test_ranges_merge_with_each_other_and_with_a_new_one(folder):
    scene = bpy.context.scene
    scene.seidel.sample_offset, scene.seidel.samples = 64, 32
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_depth = "32"
    scene.render.filepath = "//samples_64_to_95.exr"
    bpy.ops.render.render(write_still=True)
    parts = [render.read_image(path) for path in sorted(folder.glob("samples_*.exr"))]
    expected = np.average(parts, axis=0, weights=(48, 16, 32))
    np.testing.assert_allclose(merged(folder), expected, rtol=1e-5, atol=1e-7)
    assert_equal_within_noise(parts[2], parts[0])


def test_the_checkpoint_holds_the_samples_that_it_held(folder):
    (path,) = (folder / "checkpoints").iterdir()
    with np.load(path) as stored:
        unfinished = stored["pixels"]
    bpy.context.scene.seidel.time_limit = 1e-6  # The checkpoint has used it up.
    bpy.ops.render.render()
    picture, reference = (each.reshape(-1, 4) for each in (render.result(), merged(folder)))
    np.testing.assert_allclose(picture[unfinished], reference[unfinished], rtol=1e-3, atol=1e-5)


def test_the_checkpoint_resumes(folder, capfd):
    bpy.context.view_layer.pass_alpha_threshold = 0  # As in old files. No pass here depends on it.
    bpy.ops.render.render()
    assert f"from a checkpoint at sample {CHECKPOINT_SAMPLES}\n" in capfd.readouterr().out
    assert_equal_within_noise(render.result(), render.read_image(folder / "finished.exr"))
