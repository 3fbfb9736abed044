"""A checkpoint outlives everything but a saved picture, and covers all layers, views and scenes."""

import contextlib

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from seidel.engine.blender import render_engine
from seidel.engine.blender.farm import saved_picture
from seidel.engine.render import job
from seidel.engine.render.farm import checkpoint
from studio import build, render


@pytest.fixture
def shot(tmp_path):
    """Two view layers that differ. No interval ever runs out, so only an ending saves."""
    scene = build.new_scene((16, 12), world=(0.5, 0.5, 0.5))
    build.place(build.cube(build.diffuse()))
    build.camera((0, -6, 3))
    scene.view_layers.new("Red").material_override = build.diffuse((1, 0, 0))
    scene.seidel.samples, scene.seidel.checkpoint_interval = 20, 1e6
    scene.seidel.checkpoint_folder = str(tmp_path / "checkpoints")
    scene.render.filepath, scene.frame_end = str(tmp_path / "out" / "picture"), 2
    return scene


@pytest.fixture
def kept(tmp_path):
    return lambda: set((tmp_path / "checkpoints").iterdir())


@pytest.fixture
def sampled(monkeypatch):
    """The jobs that have rendered any samples. `before` is called as each is about to."""

    class Jobs(list):
        def before(self):
            pass

    jobs, render_samples = Jobs(), job.RenderJob._render_samples

    def recorded(self, *arguments):
        if self not in jobs:
            jobs.before()
            jobs.append(self)
        return render_samples(self, *arguments)

    monkeypatch.setattr(job.RenderJob, "_render_samples", recorded)
    return jobs


@contextlib.contextmanager
def handling(event, handler):
    getattr(bpy.app.handlers, event).insert(0, handler)
    try:
        yield
    finally:
        getattr(bpy.app.handlers, event).remove(handler)


def set_format(scene, file_format):
    output = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        output.media_type = "MULTI_LAYER_IMAGE" if "MULTI" in file_format else "IMAGE"
    output.file_format = file_format


def fail_in_job(sampled, number):
    def fail():
        if len(sampled) == number - 1:
            sampled.before = lambda: None
            raise MemoryError

    sampled.before = fail


def test_an_unsaved_picture_comes_back_without_being_rendered(shot, kept, sampled):
    shot.view_layers["Red"].use_pass_normal = shot.view_layers["Red"].use_pass_z = True
    bpy.ops.render.render()
    first = render.passes("Red")
    assert len(kept()) == len(sampled) == 2
    bpy.ops.render.render()
    assert len(kept()) == len(sampled) == 2
    for name, pixels in render.passes("Red").items():
        assert np.array_equal(pixels, first[name])


def test_an_error_loses_no_finished_layer_or_view(shot, kept, sampled):
    shot.render.use_multiview = True
    fail_in_job(sampled, 4)
    with pytest.raises(RuntimeError, match="Out of memory"):
        bpy.ops.render.render(write_still=True)
    assert len(kept()) == len(sampled) == 3
    bpy.ops.render.render(write_still=True)
    assert len(sampled) == 4
    assert not kept()


def test_stopping_in_mid_sample_saves_the_samples_so_far(shot, kept, sampled, monkeypatch):
    shot.view_layers.remove(shot.view_layers["Red"])
    shot.render.resolution_x, shot.render.resolution_y = 48, 32
    monkeypatch.setattr(job, "_FIRST_PIECE_PATHS", 256)
    monkeypatch.setattr(job, "_STEP_SECONDS", 0.0)
    stopped = []

    def should_stop(_engine):
        stopped.extend(j for j in sampled if j.samples_done == 3 and not j.is_between_samples)
        return bool(stopped)

    monkeypatch.setattr(render_engine.SeidelRenderEngine, "should_stop", should_stop)
    bpy.ops.render.render()
    assert [checkpoint.load(path).samples_done for path in kept()] == [4]


@pytest.mark.parametrize("how", ["write_still", "animation"])
def test_a_failed_save_keeps_the_checkpoints(shot, kept, sampled, tmp_path, how):
    (tmp_path / "out").touch()
    with contextlib.suppress(RuntimeError):
        bpy.ops.render.render(**{how: True})
    assert len(kept()) == 2
    (tmp_path / "out").unlink()
    shot.frame_end = 1
    bpy.ops.render.render(**{how: True})
    assert len(sampled) == 2
    assert not kept()


@pytest.mark.parametrize("file_format", ["PNG", "OPEN_EXR", "OPEN_EXR_MULTILAYER"])
def test_a_picture_that_is_cut_short_is_not_saved(shot, kept, tmp_path, file_format):
    def fill_the_disk(*_arguments):
        (picture,) = (tmp_path / "out").iterdir()
        picture.write_bytes(picture.read_bytes()[:-200])

    set_format(shot, file_format)
    with handling("render_post", fill_the_disk):
        bpy.ops.render.render(write_still=True)
    assert len(kept()) == 2


def test_an_older_picture_is_not_taken_for_this_one(shot, tmp_path):
    bpy.ops.render.render(write_still=True)
    written_at = (tmp_path / "out" / "picture.png").stat().st_mtime
    assert saved_picture.is_saved(shot.render, written_at - 1)
    assert not saved_picture.is_saved(shot.render, written_at + 1)


@pytest.mark.parametrize(
    ("name", "file_format", "views_format"),
    [
        ("", "PNG", None),
        ("v1.2", "JPEG", None),
        ("shot10.jpeg", "JPEG", None),
        ("shot.png", "OPEN_EXR", None),
        ("a#_########_b", "TIFF", None),
        ("shot_##.exr", "OPEN_EXR_MULTILAYER", None),
        ("shot.png", "PNG", "INDIVIDUAL"),
        ("shot", "PNG", "STEREO_3D"),
        ("shot", "OPEN_EXR_MULTILAYER", "MULTIVIEW"),
    ],
)
@pytest.mark.parametrize("adds_extension", [True, False])
def test_a_saved_picture_ends_its_checkpoints(
    shot, kept, tmp_path, name, file_format, views_format, adds_extension
):
    shot.render.filepath = f"{tmp_path}/out/{name if adds_extension else name or 'bare'}"
    shot.render.use_file_extension = adds_extension
    set_format(shot, file_format)
    if views_format:
        shot.render.use_multiview, shot.render.image_settings.views_format = True, views_format
    bpy.ops.render.render(write_still=True)
    assert not kept(), list((tmp_path / "out").iterdir())


def test_an_animation_keeps_only_the_frame_that_it_has_not_saved(shot, kept, sampled):
    shot.seidel.use_animated_seed = True
    fail_in_job(sampled, 4)
    with pytest.raises(RuntimeError, match="Out of memory"):
        bpy.ops.render.render(animation=True)
    assert len(kept()) == 1
    shot.frame_start = 2
    bpy.ops.render.render(animation=True)
    assert len(sampled) == 4
    assert not kept()


def in_the_compositor(scene, other):
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    else:
        scene.use_nodes = True
        tree, output = scene.node_tree, scene.node_tree.nodes["Composite"]
    layers = tree.nodes.new("CompositorNodeRLayers")
    layers.scene = other
    tree.links.new(layers.outputs[0], output.inputs[0])
    tree.nodes.new("CompositorNodeRLayers").scene = scene
    if hasattr(scene.render, "compositor_device"):
        scene.render.compositor_device = "CPU"


def in_the_sequencer(scene, other):
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_scene("Other", other, 1, 1)


@pytest.mark.parametrize("how", ["write_still", "animation"])
@pytest.mark.parametrize("include", [in_the_compositor, in_the_sequencer])
def test_further_scenes_are_kept_until_the_whole_is_saved(shot, kept, sampled, include, how):
    other = shot.copy()
    other.seidel.seed, shot.frame_end = 1, 1
    include(shot, other)
    fail_in_job(sampled, 4 if include is in_the_compositor else 2)
    with contextlib.suppress(RuntimeError):
        bpy.ops.render.render(**{how: True})
    assert len(kept()) == len(sampled) > 0
    finished = len(sampled)
    if include is in_the_sequencer:  # It has cached the frame that failed.
        shot.sequence_editor_clear()
        include(shot, other)
    bpy.ops.render.render(**{how: True})
    assert len(sampled) == finished + 1
    assert not kept()


def test_only_the_latest_unsaved_renders_stay_beside_unfinished_ones(shot, kept, sampled):
    fail_in_job(sampled, 2)
    with pytest.raises(RuntimeError):
        bpy.ops.render.render()
    unfinished, renders = kept(), []
    for seed in range(1, checkpoint.SPARE_RENDERS + 3):
        shot.seidel.seed, before = seed, kept()
        bpy.ops.render.render()
        renders.append(kept() - before)
    assert len(unfinished) == 1
    assert kept() == unfinished.union(*renders[2:])


def test_another_release_renders_a_finished_picture_afresh(shot, sampled, monkeypatch):
    bpy.ops.render.render()
    monkeypatch.setattr(checkpoint, "engine_hash", lambda: "later")
    bpy.ops.render.render()
    assert len(sampled) == 4
