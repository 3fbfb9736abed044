"""Renders that are stopped, and resumed from their checkpoints."""

import subprocess
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

bpy = pytest.importorskip("bpy")
from farm_rig import caustic_scene, checkout_command

from seidel.engine.errors import SeidelError
from seidel.engine.render.farm import checkpoint
from studio import ROOT, render

FIXTURE = ROOT / "tests" / "files" / "checkpoint_1.npz"


def f12():
    bpy.ops.render.render()
    return render.result()


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """The checkpoint of a render of the open scene that ran out of memory just after saving."""
    scene = caustic_scene(samples=200, size=(16, 12))
    scene.seidel.checkpoint_folder, scene.seidel.checkpoint_interval = str(tmp_path), 0
    save = checkpoint.save

    def save_and_fail(path, state):
        save(path, state)
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(checkpoint, "save", save_and_fail)
        f12()
    (path,) = tmp_path.iterdir()
    return path


def brighten(path):
    """Marks a checkpoint, so that a picture shows whether it was used."""
    state = checkpoint.load(path)
    state.sums[:, 1, :3] += 1e6
    checkpoint.save(path, state)


def was_resumed():
    return f12()[..., :3].min() > 100


@pytest.mark.parametrize("is_adaptive", [False, True])
def test_a_killed_blender_resumes_and_ends_at_the_same_image(tmp_path, capfd, is_adaptive):
    scene, folder = caustic_scene(samples=256, size=(32, 24)), tmp_path / "saved" / "here"
    scene.seidel.use_adaptive_sampling, scene.seidel.adaptive_threshold = is_adaptive, 0.02
    uninterrupted = f12()
    scene.seidel.checkpoint_folder, scene.seidel.checkpoint_interval = "//saved/here", 0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    source = f"""
        import time
        bpy.ops.wm.open_mainfile(filepath={bpy.data.filepath!r})
        from seidel.engine.render.farm import checkpoint
        save = checkpoint.save

        def save_and_await_the_kill(path, state):
            save(path, state)
            if state.samples_done > 32:
                path.with_name("ready").touch()
                time.sleep(600)

        checkpoint.save = save_and_await_the_kill
        bpy.ops.render.render()
    """
    with subprocess.Popen(checkout_command(tmp_path / "script.py", source)) as other:
        while other.poll() is None and not (folder / "ready").exists():
            time.sleep(0.05)
        other.kill()
    (folder / "ready").unlink()
    (path,) = folder.iterdir()
    state = checkpoint.load(path)
    assert (len(state.pixels) < 32 * 24) == is_adaptive

    scene.render.threads = 2
    assert np.array_equal(f12(), uninterrupted)
    assert f"from a checkpoint at sample {state.samples_done}\n" in capfd.readouterr().out


CHANGES = {
    "object": lambda scene: setattr(scene.objects["Ball"].location, "z", 0.801),
    "vertex": lambda scene: setattr(scene.objects["Floor"].data.vertices[0].co, "z", 0.01),
    "lamp": lambda scene: setattr(scene.objects["Lamp"].data, "energy", 201),
    "camera": lambda scene: setattr(scene.camera.data, "lens", 51),
    "glass": lambda scene: setattr(scene.objects["Ball"].active_material.seidel, "abbe_number", 31),
    "texel": lambda scene: floor_node(scene, "TEX_IMAGE").image.pixels.__setitem__(0, 0.1),
    "node": lambda scene: setattr(floor_node(scene, "TEX_NOISE").inputs[2], "default_value", 2),
    "seed": lambda scene: setattr(scene.seidel, "seed", 1),
    "offset": lambda scene: setattr(scene.seidel, "sample_offset", 1),
    "pass": lambda scene: setattr(scene.view_layers[0], "use_pass_normal", True),
}


def floor_node(scene, kind):
    nodes = scene.objects["Floor"].active_material.node_tree.nodes
    return next(node for node in nodes if node.type == kind)


@pytest.mark.parametrize("change", CHANGES)
def test_a_checkpoint_of_a_changed_scene_is_left_alone(interrupted, change):
    brighten(interrupted)
    CHANGES[change](bpy.context.scene)
    assert not was_resumed()
    assert interrupted.exists()


def test_names_and_the_materials_of_earlier_frames_do_not_matter(interrupted):
    brighten(interrupted)
    scene = bpy.context.scene
    scene.render.use_persistent_data = True
    ball = scene.objects["Ball"]
    glass, ball.active_material = ball.active_material, bpy.data.materials.new("Earlier")
    assert not was_resumed()
    ball.active_material, glass.name, ball.data.name = glass, "Renamed", "Renamed"
    assert was_resumed()


def test_a_resumed_render_has_only_the_rest_of_its_time_limit(interrupted):
    state = checkpoint.load(interrupted)
    checkpoint.save(interrupted, state._replace(seconds=1000.0))
    bpy.context.scene.seidel.time_limit = 999
    limited = f12()
    bpy.context.scene.seidel.samples = state.samples_done
    assert np.array_equal(limited, f12())


DAMAGE = {
    "cut short": lambda path, _: path.write_bytes(path.read_bytes()[:-100]),
    "another scene": lambda path, state: checkpoint.save(path, state._replace(digest="0")),
    "stray pixel": lambda path, state: checkpoint.save(
        path, state._replace(pixels=state.pixels + 1)
    ),
    "other film": lambda path, state: checkpoint.save(path, state._replace(sums=state.sums[1:])),
    "later format": lambda path, state: np.savez(path, format=2, **state._asdict()),
    "not arrays": lambda path, state: checkpoint.save(path, state._replace(sums={"a": 1})),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_is_reported_and_set_aside(interrupted, capfd, damage):
    brighten(interrupted)
    DAMAGE[damage](interrupted, checkpoint.load(interrupted))
    assert not was_resumed()
    assert "starts from the beginning" in capfd.readouterr().out
    assert interrupted.with_suffix(".unusable").exists()
    assert checkpoint.load(interrupted).samples_done == 200


def test_an_unusable_folder_is_an_error_before_any_work(scene, tmp_path):
    caustic_scene().seidel.checkpoint_folder = __file__
    with pytest.raises(RuntimeError, match="Cannot write to the checkpoint folder"):
        f12()


def test_a_full_disk_keeps_the_last_checkpoint_and_the_render(interrupted, monkeypatch, capfd):
    before, seen = interrupted.read_bytes(), []

    def fill_the_disk(file, **_arrays):
        file.write(b"half")
        seen.append(interrupted.read_bytes())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    assert f12().max() > 0
    assert set(seen) == {before}
    assert "No space left" in capfd.readouterr().out


def test_the_first_format_still_opens():
    state = checkpoint.load(FIXTURE)
    assert state[:3] == ("0123456789abcdef0123456789abcdef", 24, 1.5)
    assert state.pixels.tolist() == [1]
    assert np.array_equal(state.sums, np.arange(16.0).reshape(2, 2, 4))


@given(st.integers(0, FIXTURE.stat().st_size - 1), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(tmp_path_factory, position, flipped):
    damaged, path = bytearray(FIXTURE.read_bytes()), tmp_path_factory.getbasetemp() / "flip.npz"
    damaged[position] ^= flipped
    path.write_bytes(damaged)
    try:
        state = checkpoint.load(path)
    except SeidelError:
        return
    assert all(map(np.array_equal, state, checkpoint.load(FIXTURE)))
