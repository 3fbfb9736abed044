"""F12 and animations: framing, passes, reuse between frames, and scenes that are broken."""

import threading

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
import studio
from seidel.engine.blender import denoise, memory, unsupported
from seidel.engine.blender.export.meshes.evaluated import MeshSource
from seidel.engine.blender.final_render import Session
from studio import build, render


@pytest.fixture
def stage(scene):
    """A card 2 units from the camera and a wall 5 units from it, looking down -Z."""
    card = build.place(build.plane(build.diffuse((0.8, 0.2, 0.1))), (0.113, 0.057, 3), 0.25)
    card.name, card.pass_index, card.active_material.pass_index = "Card", 3, 7
    build.place(build.plane(build.diffuse((0.2, 0.4, 0.6))), (-0.5, 0, 0), 1.5).name = "Wall"
    build.light("POINT", 400, (1, 1, 6))
    build.camera((0, 0, 5))
    return scene


def set_border(scene, left, bottom, right, top):
    scene.render.use_border = True
    scene.render.border_min_x, scene.render.border_min_y = left, bottom
    scene.render.border_max_x, scene.render.border_max_y = right, top


@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("edges", [(0.31, 0.17, 0.83, 0.77), (0.7, 0.1, 0.9, 0.7)])
def test_a_border_matches_cycles(stage, edges, crop):
    stage.render.resolution_x, stage.render.resolution_y = 140, 100
    stage.render.resolution_percentage = 50
    stage.render.use_crop_to_border = crop
    set_border(stage, *edges)
    render.assert_matches_cycles(16, max_depth=1)


def test_a_border_renders_the_same_pixels_as_the_whole_frame(stage):
    whole = render.render(samples=4)
    set_border(stage, 0.25, 0.5, 0.75, 1)
    stage.render.use_crop_to_border = True
    np.testing.assert_allclose(render.render(samples=4), whole[24:, 16:48], atol=1e-6)


def test_data_passes_match_cycles(stage):
    names = {"z": "Depth", "position": "Position", "normal": "Normal", "uv": "UV"}
    for switch in (*names, "object_index", "material_index"):
        setattr(bpy.context.view_layer, f"use_pass_{switch}", True)
    render.render("CYCLES", 1)
    expected = render.passes()
    render.render(samples=1)
    passes = render.passes()
    assert passes.keys() == expected.keys()
    for name in passes.keys() - {"Combined"}:
        # Cycles takes these from anywhere in the pixel, so edges differ, and values by a pixel.
        is_close = np.isclose(passes[name], expected[name], atol=0.06).all(axis=2)
        assert is_close.mean() > 0.93, name


def test_depth_is_never_blended_and_unprojects_along_the_chief_rays(stage):
    stage.camera.data.dof.use_dof, stage.camera.data.dof.aperture_fstop = True, 0.2
    layer = bpy.context.view_layer
    layer.use_pass_z = layer.use_pass_position = layer.use_pass_object_index = True
    layer.seidel.use_pass_range = layer.seidel.use_pass_rays = True
    render.render(samples=4, pixel_filter_type="GAUSSIAN")
    passes = render.passes()
    depth = passes["Depth"][..., 0]
    index = passes["Object Index" if bpy.app.version >= (5, 0) else "IndexOB"][..., 0]
    is_hit = depth < 1e9
    assert set(np.unique(index)) == {0, 3}
    np.testing.assert_allclose(depth[is_hit], np.where(index == 3, 2, 5)[is_hit], rtol=1e-5)
    points = passes["Ray Origin"] + passes["Range"] * passes["Ray Direction"]
    np.testing.assert_allclose(points[is_hit], passes["Position"][is_hit], atol=1e-4)


def test_a_pass_reaches_the_compositor(stage):
    bpy.context.view_layer.seidel.use_pass_albedo = True
    if bpy.app.version >= (5, 0):
        tree = stage.compositing_node_group = bpy.data.node_groups.new("Tree", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
        stage.render.compositor_device = "CPU"
    else:
        stage.use_nodes = True
        tree = stage.node_tree
        output = tree.nodes["Composite"]
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs["Albedo"], output.inputs[0])
    np.testing.assert_allclose(render.render(samples=1)[26, 37, :3], (0.8, 0.2, 0.1), atol=1e-3)


def test_each_view_layer_renders_its_own_objects_and_passes(stage):
    second = stage.view_layers.new("Second")
    second.material_override = build.emission((0, 1, 0))
    second.use_pass_z = True
    render.render(samples=1)
    assert "Depth" not in render.passes("ViewLayer")
    assert render.passes("ViewLayer")["Combined"][26, 37, 0] > 0.1
    np.testing.assert_allclose(render.passes("Second")["Combined"][26, 37], (0, 1, 0, 1), atol=1e-5)
    assert render.passes("Second")["Depth"][26, 37] == pytest.approx(2)


def test_each_stereo_view_matches_cycles(stage, tmp_path):
    stage.render.use_multiview = True
    stage.camera.data.stereo.interocular_distance = 0.5
    stage.render.image_settings.file_format = "HDR"
    for engine in ("CYCLES", "SEIDEL"):
        render.configure(engine, 16, max_depth=1)
        stage.render.filepath = str(tmp_path / engine)
        bpy.ops.render.render(write_still=True)
    for eye in "LR":
        ours, theirs = (
            render.read_image(tmp_path / f"{e}_{eye}.hdr") for e in ("SEIDEL", "CYCLES")
        )
        assert render.block_difference(ours, theirs) < 0.02


def render_frames(scene, folder, count):
    render.configure("SEIDEL", 1, max_depth=1)
    scene.frame_start, scene.frame_end = 1, count
    scene.render.filepath = f"{folder}/#"
    scene.render.image_settings.file_format = "OPEN_EXR"
    bpy.ops.render.render(animation=True)
    return [render.read_image(folder / f"{frame}.exr") for frame in range(1, count + 1)]


def test_an_animation_exports_only_the_meshes_that_change(stage, tmp_path, monkeypatch):
    exported = []
    triangulated = MeshSource.triangulated
    monkeypatch.setattr(MeshSource, "triangulated", lambda s: exported.append(s) or triangulated(s))
    card = stage.objects["Card"]
    card.shape_key_add()
    key = card.shape_key_add()
    key.data[0].co.x -= 1
    for frame, value in ((1, 0), (2, 1)):
        key.value = value
        key.keyframe_insert("value", frame=frame)
        stage.camera.location.x = value / 2
        stage.camera.keyframe_insert("location", frame=frame + 1)
    stage.objects["Wall"].data.vertices[0].co.z = -0.01  # Or it would be the same as the card.

    frames = render_frames(stage, tmp_path, 3)
    assert len(exported) == 3  # Both meshes, then the card once more, then nothing.
    for number, frame in enumerate(frames, 1):
        stage.frame_set(number)
        np.testing.assert_allclose(frame, render.render(samples=1, max_depth=1), atol=1e-3)


def test_a_hundred_frames_keep_memory_and_threads_flat(stage, tmp_path):
    ball = build.place(build.sphere(build.glass(), 5), (0, 0, 1), 0.3)
    ball.modifiers.new("A new mesh on every frame", "WAVE")
    used = []
    bpy.app.handlers.render_post.append(lambda *_: used.append(studio.resources()))
    try:
        render_frames(stage, tmp_path, 100)
    finally:
        bpy.app.handlers.render_post.pop()
    (early_mb, early_threads), (late_mb, late_threads) = np.max(used[10:20], 0), used[-1]
    assert late_mb < early_mb + 10
    assert late_threads <= early_threads


def test_persistent_data_never_shows_a_stale_scene(stage):
    stage.render.use_persistent_data = True
    render.render(samples=1)
    stage.objects["Card"].data.vertices[0].co.x -= 1
    build.set_inputs(
        stage.objects["Wall"].active_material.node_tree.nodes["Shader"], Color=(1, 1, 0)
    )
    stage.objects["Point"].data.energy = 100
    kept = render.render(samples=1)
    stage.render.use_persistent_data = False
    render.render(samples=1)
    np.testing.assert_array_equal(kept, render.render(samples=1))


def test_an_animated_seed_changes_the_noise(stage, tmp_path):
    first, second = render_frames(stage, tmp_path, 2)
    np.testing.assert_array_equal(first, second)
    stage.seidel.use_animated_seed = True
    first, second = render_frames(stage, tmp_path, 2)
    assert not np.array_equal(first, second)


def test_denoising_keeps_the_noisy_image_or_says_that_it_cannot(stage):
    build.set_inputs(stage.world.node_tree.nodes["Background"], Color=(1, 1, 1))
    stage.objects["Card"].location.z = 0.5
    stage.objects["Card"].scale = (0.8, 0.8, 1)
    clean, noisy = render.render(samples=256), render.render(samples=1)
    picture = render.render(samples=1, use_denoising=True)
    if denoise.is_available():
        np.testing.assert_array_equal(render.passes()["Noisy Image"], noisy)
        assert np.median(abs(picture - clean)) <= np.median(abs(noisy - clean)) + 0.01
        assert np.mean((picture - clean) ** 2) < np.mean((noisy - clean) ** 2)
    else:
        np.testing.assert_array_equal(picture, noisy)
        assert denoise.UNAVAILABLE in unsupported.in_scene(stage)


@pytest.mark.skipif(not denoise.is_available(), reason=denoise.UNAVAILABLE)
def test_the_denoiser_removes_noise_and_keeps_alpha_and_guided_edges():
    albedo = np.full((48, 64, 3), 0.2, np.float32)
    albedo[:, 32:] = 0.8
    normal = np.broadcast_to(np.float32((0, 0, 1)), albedo.shape)
    rng = np.random.default_rng(0)
    noisy = np.dstack([albedo * rng.gamma(4, 1 / 4, (48, 64, 1)), rng.random((48, 64))])
    result = denoise.denoised(noisy, albedo, normal, 1, lambda: False)
    assert abs(result[..., :3] - albedo).mean() < abs(noisy[..., :3] - albedo).mean() / 5
    np.testing.assert_allclose(result[..., 3], noisy[..., 3], rtol=1e-6)
    assert denoise.denoised(noisy, albedo, normal, 1, lambda: True) is noisy


def test_escape_does_not_wait_for_a_build_or_share_its_builder():
    session, may_finish = Session(), threading.Event()
    slow = session.builder
    slow.build = lambda *_: may_finish.wait()
    assert session.build(None, 1, is_cancelled=lambda: True) is None
    assert session.builder is not slow
    may_finish.set()


def test_no_camera_is_a_clear_error(stage):
    bpy.data.objects.remove(stage.camera)
    with pytest.raises(RuntimeError, match=r"(?i)no camera"):
        render.render()


def test_a_scene_too_large_for_memory_is_refused_with_its_size(stage, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 100_000)
    with pytest.raises(RuntimeError, match=r"needs about [\d.]+ GB for 4 new triangles"):
        render.render()


def test_no_lights_give_a_black_picture_and_no_objects_the_world(stage):
    bpy.data.objects.remove(stage.objects["Point"])
    assert render.render(samples=1)[..., :3].max() == 0
    bpy.data.batch_remove([stage.objects["Card"], stage.objects["Wall"]])
    build.set_inputs(stage.world.node_tree.nodes["Background"], Color=(0.1, 0.2, 0.3))
    np.testing.assert_allclose(
        render.render(samples=1), np.tile((0.1, 0.2, 0.3, 1), (48, 64, 1)), 1e-5
    )
    stage.world = None
    assert render.render(samples=1)[..., :3].max() == 0


BROKEN_MESHES = {
    "empty": ([], []),
    "loose vertices": ([(0, 0, 1), (1, 0, 1)], []),
    "zero area": ([(0, 0, 1), (1, 0, 1), (2, 0, 1), (0, 0, 1)], [(0, 1, 2), (0, 1, 3)]),
    "not a number": ([(0, 0, 1), (1, 0, 1), (np.nan, 1, 1)], [(0, 1, 2)]),
    "infinite": ([(0, 0, 1), (1, 0, 1), (np.inf, 1, 1)], [(0, 1, 2)]),
}


@pytest.mark.parametrize("name", BROKEN_MESHES)
def test_a_broken_mesh_leaves_the_picture_as_it_was(stage, name):
    expected = render.render(samples=4)
    for material in (build.diffuse(), build.emission(), build.glass()):
        data = build.mesh(material, *BROKEN_MESHES[name])
        data.shade_smooth()
        build.place(data)
    assert render.block_difference(render.render(samples=4), expected) < 0.01


@pytest.mark.parametrize("scale", [0.0, (1, 0, 0), 1e-30])
def test_objects_scaled_to_nothing_leave_the_picture_as_it_was(stage, scale):
    expected = render.render(samples=4)
    for material in (build.diffuse(), build.emission(), build.glass()):
        build.place(build.cube(material), (0, 0, 1), scale)
    assert render.block_difference(render.render(samples=4), expected) < 0.01


@pytest.mark.parametrize("kind", ["POINT", "SPOT", "AREA", "SUN"])
def test_a_lamp_scaled_to_nothing_gives_no_nan(stage, kind):
    build.light(kind, 10, (0, 0, 2)).scale = (0, 0, 0)
    assert np.isfinite(render.render(samples=2)).all()


def test_an_object_flattened_along_one_axis_still_shows(stage):
    build.place(build.cube(build.diffuse((0.1, 0.9, 0.1))), (-0.7, 0, 1), (0.4, 0.4, 0))
    pixels = render.render(samples=4, max_depth=1)
    assert pixels[24, 16, 1] > 3 * pixels[24, 16, 2]
