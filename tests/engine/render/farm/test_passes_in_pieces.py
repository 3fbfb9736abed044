"""Every pass survives sample ranges and checkpoints. `test_cluster.py` has them on Dask."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from calibration_rig import open_image_io
from pass_rig import assert_same_passes, last_passes, rendered

from seidel.engine.render.farm import checkpoint, merge
from studio import every_pass, render


@pytest.fixture
def scene():
    result = every_pass.scene((32, 24))
    every_pass.switch_on(result.view_layers[0])
    return result


def header(path):
    file = open_image_io().ImageInput.open(str(path))
    found = {each.name: each.value for each in file.spec().extra_attribs}
    file.close()
    return {name: value for name, value in found.items() if name.startswith("cryptomatte/")}


def test_ranges_merge_into_the_passes_of_one_render(scene, tmp_path):
    def saved(offset, samples):
        rendered(samples=samples, sample_offset=offset)
        path = tmp_path / f"{offset}+{samples}.exr"
        bpy.data.images["Render Result"].save_render(str(path))
        return path

    merge.merge([saved(0, 1), saved(1, 5), saved(6, 2)], tmp_path / "merged.exr")
    merged, whole = (render.read_passes(path) for path in (tmp_path / "merged.exr", saved(0, 8)))
    assert_same_passes(merged, whole, rtol=1e-4, atol=1e-5)
    assert header(tmp_path / "merged.exr") == header(tmp_path / "0+8.exr") != {}


@pytest.fixture
def interrupt(scene, tmp_path, monkeypatch):
    def render_until_saved():
        scene.seidel.checkpoint_folder, scene.seidel.checkpoint_interval = str(tmp_path), 0
        save = checkpoint.save

        def save_and_fail(path, state):
            save(path, state)
            raise MemoryError

        with monkeypatch.context() as patch, pytest.raises(RuntimeError):
            patch.setattr(checkpoint, "save", save_and_fail)
            bpy.ops.render.render()
        (path,) = tmp_path.iterdir()
        return path

    return render_until_saved


def test_a_resumed_render_has_the_same_passes(scene, interrupt, capfd):
    scene.objects["Floor"].is_shadow_catcher = True
    whole = rendered()
    interrupt()
    bpy.ops.render.render()
    assert "resuming" in capfd.readouterr().out
    assert_same_passes(last_passes(), whole, rtol=0)


def test_renaming_an_object_starts_its_mattes_afresh(scene, interrupt, capfd):
    rendered()
    interrupt()
    scene.objects["Wax"].name = "Soap"
    bpy.ops.render.render()
    assert "resuming" not in capfd.readouterr().out


def test_a_checkpoint_with_an_unknown_name_is_set_aside(scene, interrupt, capfd):
    rendered()
    path = interrupt()
    state = checkpoint.load(path)
    checkpoint.save(path, state._replace(mattes=state.mattes | 999))
    bpy.ops.render.render()
    assert "does not fit this render" in capfd.readouterr().out


def test_a_catchers_checkpoint_from_before_it_caught_caustics_resumes(interrupt, capfd):
    scene = bpy.context.scene
    scene.view_layers.new("Plain")
    scene.view_layers[0].use, scene.objects["Floor"].is_shadow_catcher = False, True
    whole = render.render(samples=8)
    path = interrupt()
    state = checkpoint.load(path)
    checkpoint.save(path, state._replace(sums=np.ascontiguousarray(state.sums[:, :-1])))
    resumed = render.render(samples=8)
    assert "resuming" in capfd.readouterr().out
    assert render.block_difference(resumed, whole) < 0.01
