"""Volume objects and smoke simulations, side by side with Cycles."""

import functools
import math
import re
from pathlib import Path

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from voxel_rig import look_up, puff, vdb_grid, volume_cube, write_vdb

from seidel.engine.blender import memory, unsupported
from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.errors import SeidelError
from seidel.engine.scene.camera.description import CameraDescription
from seidel.engine.scene.voxels import vdb
from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture

BIAS = 0.005 if bpy.app.version >= (5, 0) else 0.02  # Blender 4 marches rays in steps.


def lit_stage():
    scene = build.new_scene((32, 24), world=(0.3, 0.4, 0.5))
    scene.cycles.volume_bounces = 15
    build.camera((3, -4, 2))
    build.light("SUN", 3, (3, 1, 2), aim=(0, 0, 0))
    return scene


@pytest.fixture
def stage():
    return lit_stage()


def volume_material(kind="VolumePrincipled", **inputs):
    material = build.material(kind, **inputs)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    links.clear()
    links.new(nodes["Shader"].outputs[0], nodes["Output"].inputs["Volume"])
    return material


def volume_object(path, material=None, **placement):
    volume = bpy.data.volumes.new("Cloud")
    volume.filepath = str(path)
    if material:
        volume.materials.append(material)
    return build.place(volume, **placement)


def cloud_file(folder, name="cloud.vdb", density=4):
    return write_vdb(folder / name, vdb_grid("density", density * puff(), 0.1))


def exported(exporter=None):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    description = (exporter or SceneExporter()).export_still(depsgraph, CameraDescription())
    return max((each.mesh for each in description.objects), key=lambda mesh: mesh.voxel_size)


@functools.cache
def cycles_shows_grids():
    """Debian builds Blender 5 without NanoVDB, and its Cycles then leaves every grid out."""
    build.new_scene((4, 4), world=(1, 1, 1))
    build.camera((0, 0, 2))
    volume_cube(volume_material(Color=(0, 0, 0)))
    return render.render("CYCLES", 4)[..., :3].mean() < 0.9


@pytest.fixture
def stage_for_both():
    if not cycles_shows_grids():
        pytest.skip("this Cycles cannot render voxel grids")
    return lit_stage()


def assert_matches_cycles(samples=256):
    render.assert_matches_cycles(samples, bias=BIAS, ceiling=0.03)
    assert not [note for note in unsupported.in_scene(bpy.context.scene) if "Object" in note]


@pytest.mark.parametrize(("space", "depth"), [("OBJECT", 1), ("WORLD", 2)])
def test_light_through_a_grid_falls_by_the_sum_of_its_voxels(tmp_path, space, depth):
    build.new_scene((16, 16), world=(1, 1, 1))
    build.camera((0, 0, 9), type="ORTHO", ortho_scale=1)
    along_z = np.random.default_rng(0).random(20) ** 3
    grid = vdb_grid("density", np.tile(along_z, (16, 16, 1)), 0.2)
    material = volume_material(Color=(0, 0, 0))
    cloud = volume_object(write_vdb(tmp_path / "a.vdb", grid), material, scale=2)
    cloud.data.render.space = space
    expected = math.exp(-along_z.sum() * 0.2 * depth)
    assert_agree(Runs.of_rows(render.render(samples=256)), [expected] * 3)


def test_a_grid_looks_as_the_formula_that_filled_it_does_in_cycles(stage, tmp_path):
    """This needs no grids of Cycles: it gets a cube, with the density from nodes."""
    material = volume_material(Color=(0.9, 0.7, 0.5), Anisotropy=0.3)
    position = build.add_node(material, "TexCoord").outputs["Object"]
    ball = build.add_node(material, "TexGradient", Vector=position)
    ball.gradient_type = "SPHERICAL"
    build.set_inputs(material.node_tree.nodes["Shader"], Density=ball.outputs[1])
    placement = {"scale": (-2, 1.5, 1), "rotation": (0.3, 0.5, 1)}
    cube = build.place(build.cube(material), **placement)
    reference = render.runs_like_defaults("CYCLES", 256)

    cube.hide_render = True
    radii = np.linalg.norm(np.mgrid[-20:20, -20:20, -20:20] / 20, axis=0)
    path = write_vdb(tmp_path / "a.vdb", vdb_grid("density", (1 - radii).clip(0), 1 / 20))
    cloud = volume_object(path, volume_material(Color=(0.9, 0.7, 0.5), Anisotropy=0.3), **placement)
    cloud.data.render.space = "WORLD"
    assert_same_picture(render.runs_with_defaults(), reference, bias=BIAS)


@pytest.mark.parametrize("space", ["OBJECT", "WORLD"])
def test_a_stretched_file_with_no_material_matches_cycles(stage_for_both, tmp_path, space):
    cloud = volume_object(cloud_file(tmp_path), scale=(-1.8, 1, 0.7), rotation=(0.3, 0.5, 1))
    cloud.data.render.space = space
    assert_matches_cycles()


def test_a_cloud_matches_cycles_with_default_settings(stage_for_both, tmp_path):
    volume_object(cloud_file(tmp_path), volume_material(Color=(0.9, 0.7, 0.5)))
    render.assert_defaults_match_cycles(256, bias=BIAS)


@pytest.mark.parametrize("interpolation", ["LINEAR", "CUBIC"])
def test_coarse_fire_with_coloured_smoke_matches_cycles(stage_for_both, tmp_path, interpolation):
    grids = [
        vdb_grid("density", 3 * puff(8), 0.3),
        vdb_grid("temperature", 0.6 + 0.5 * puff(12), 0.1),
        vdb_grid("color", np.random.default_rng(0).random((12, 12, 12, 3)), 0.3),
    ]
    material = volume_material(Blackbody_Intensity=1, Temperature=1500, Color_Attribute="color")
    material.cycles.volume_interpolation = interpolation
    volume_object(write_vdb(tmp_path / "fire.vdb", *grids), material)
    assert_matches_cycles()


def test_volume_info_and_generated_coordinates_match_cycles(stage_for_both, tmp_path):
    material = volume_material("Emission")
    flame = build.add_node(material, "VolumeInfo").outputs["Flame"]
    generated = build.add_node(material, "TexCoord").outputs["Generated"]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=generated, Strength=flame)
    grids = vdb_grid("flame", 2 * puff(), 0.1), vdb_grid("unused", puff(), 0.1, (0, 0, 0))
    volume_object(write_vdb(tmp_path / "a.vdb", *grids), material)
    assert_matches_cycles(128)


@pytest.mark.parametrize(
    ("unit", "position", "names"),
    [("FRAME", "CENTER", ["velocity"]), ("SECOND", "START", ["vel.x", "vel.y", "vel.z"])],
)
def test_a_velocity_grid_blurs_as_in_cycles(stage_for_both, tmp_path, unit, position, names):
    velocity = np.ones((40, 40, 40, 1)) * (0.7, 0.5, 0.2) * (1 if unit == "FRAME" else 48)
    parts = [velocity] if len(names) == 1 else np.moveaxis(velocity, 3, 0)
    grids = [vdb_grid(name, part, 0.1) for name, part in zip(names, parts, strict=True)]
    path = write_vdb(tmp_path / "a.vdb", vdb_grid("density", 20 * puff(12), 0.1), *grids)
    volume = volume_object(path).data
    volume.velocity_unit, volume.velocity_grid = unit, names[0].removesuffix(".x")
    still = render.render(samples=32)
    output = stage_for_both.render
    output.use_motion_blur, output.motion_blur_position = True, position
    assert abs(render.render(samples=32) - still).max() > 0.05
    assert_matches_cycles()


def test_a_volume_from_geometry_nodes_matches_cycles(stage_for_both):
    volume_cube(volume_material(Density=3, Color=(0.4, 0.8, 0.6)))
    assert_matches_cycles()


def test_volume_modifiers_match_cycles(stage_for_both):
    ball = build.place(build.sphere(None, 2))
    ball.hide_render = True
    cloud = volume_object("")
    filling = cloud.modifiers.new("Fill", "MESH_TO_VOLUME")
    filling.object, filling.density = ball, 3
    cloud.modifiers.new("Stir", "VOLUME_DISPLACE").texture = bpy.data.textures.new("", "CLOUDS")
    assert_matches_cycles()


def simulate(material, folder, monkeypatch, is_refined, flow_type="BOTH"):
    """Six frames of smoke and fire, in the cube from -1 to 1. Returns the domain's object."""
    if not (bpy.app.build_options.fluid and bpy.app.build_options.openvdb):
        pytest.skip("this Blender cannot simulate fluids")
    if not bpy.app.binary_path:
        pytest.skip("a fluid simulation aborts Blender as a Python module")
    monkeypatch.chdir(folder)  # The noise writes a large file where it runs.
    box, source = build.place(build.cube(material)), build.place(build.sphere(None, 2), scale=0.4)
    source.location, source.hide_render = (0.3, -0.1, -0.5), True
    for obj, kind in ((box, "DOMAIN"), (source, "FLOW")):
        obj.modifiers.new("Fluid", "FLUID").fluid_type = kind
    domain, flow = box.modifiers[0].domain_settings, source.modifiers[0].flow_settings
    flow.flow_type, flow.flow_behavior, flow.smoke_color = flow_type, "INFLOW", (0.2, 0.5, 0.9)
    domain.cache_directory, domain.resolution_max = str(folder), 16
    domain.use_adaptive_domain = domain.use_noise = is_refined
    domain.adapt_margin = 2
    for frame in range(1, 7):
        bpy.context.scene.frame_set(frame)
    return box


@pytest.mark.parametrize("is_refined", [False, True])
def test_smoke_and_fire_match_cycles(stage_for_both, tmp_path, monkeypatch, is_refined):
    material = volume_material(Density=6, Blackbody_Intensity=0.3, Color_Attribute="color")
    simulate(material, tmp_path, monkeypatch, is_refined)
    assert_matches_cycles()


@pytest.mark.parametrize("is_refined", [False, True])
def test_smoke_lies_around_its_source_and_has_its_colour(scene, tmp_path, monkeypatch, is_refined):
    box = simulate(
        volume_material(Color_Attribute="color"), tmp_path, monkeypatch, is_refined, "SMOKE"
    )
    mesh = exported()
    assert mesh.voxel_size == pytest.approx(2 / 16 / (1 + is_refined), rel=0.01)
    points = np.random.default_rng(0).uniform(-1, 1, (100_000, 3))
    densities = look_up(mesh, points)[:, 0]
    x, y, z = np.average(points, axis=0, weights=densities)
    assert (x, y) == pytest.approx((0.3, -0.1), abs=0.03) and z > -0.5
    domain = box.evaluated_get(bpy.context.evaluated_depsgraph_get()).modifiers[0].domain_settings
    *weighted_colour, weight = np.reshape(domain.color_grid[:], (-1, 4)).sum(axis=0)
    colour = np.average(look_up(mesh, points, "color")[:, :3], axis=0, weights=densities)
    assert colour == pytest.approx(weighted_colour / weight, rel=0.03)
    assert colour[0] < colour[1] < colour[2]


def test_a_sequence_shows_each_frames_file_and_reads_it_once(scene, tmp_path):
    paths = [cloud_file(tmp_path, f"take2_{frame:03}.vdb", frame) for frame in (7, 8)]
    volume, exporter = volume_object(paths[0]).data, SceneExporter()
    volume.is_sequence, volume.frame_start, volume.frame_duration = True, 1, 2
    volume.frame_offset, volume.sequence_mode = 6, "EXTEND"
    meshes = []
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        meshes.append(exported(exporter))
    peaks = [mesh.voxels.grids["density"][0].largest_magnitude / puff().max() for mesh in meshes]
    assert peaks == pytest.approx([7, 8, 8]) and meshes[2] is meshes[1]
    volume.sequence_mode = "CLIP"
    assert exported(exporter).voxels is None


def test_generated_coordinates_span_blenders_bounds(scene, tmp_path):
    grids = vdb_grid("density", puff(), 0.1), vdb_grid("unused", puff(), 0.2, (3, 0, 0))
    cloud = volume_object(write_vdb(tmp_path / "a.vdb", *grids))
    mesh, evaluated = exported(), cloud.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert evaluated.data.grids.load()
    corners = np.array(evaluated.bound_box)
    assert np.allclose(np.subtract(mesh.texture_centre, mesh.texture_half_size), corners.min(0))
    assert np.allclose(np.add(mesh.texture_centre, mesh.texture_half_size), corners.max(0))


def test_grids_are_read_again_only_when_they_change(scene):
    nodes, exporter = volume_cube().modifiers[0].node_group.nodes, SceneExporter()
    first = exported(exporter)
    build.set_inputs(nodes["Noise Texture"], Scale=2)
    assert first.voxels and exported(exporter) is first
    build.set_inputs(nodes["Noise Texture"], Scale=3)
    assert exported(exporter) is not first


def test_a_view_layer_can_leave_volumes_out(stage):
    empty = render.render(samples=1)
    volume_cube()
    assert not np.array_equal(render.render(samples=1), empty)
    bpy.context.view_layer.use_volumes = False
    assert np.array_equal(render.render(samples=1), empty)


@pytest.mark.parametrize("is_modified", [False, True])
@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_a_bad_file_stops_the_render_by_name(stage, tmp_path, fault, is_modified):
    path = Path(cloud_file(tmp_path))
    if fault == "missing":
        path.unlink()
    else:
        path.write_bytes(b"?" + path.read_bytes()[1:])
    cloud = volume_object(path)
    if is_modified:
        cloud.modifiers.new("Stir", "VOLUME_DISPLACE")
    with pytest.raises(RuntimeError, match=f"{re.escape(str(path))}.* is {fault}"):
        render.render(samples=1)


def test_grids_that_would_not_fit_are_refused_by_name(scene, tmp_path, monkeypatch):
    volume_object(cloud_file(tmp_path))
    monkeypatch.setattr(memory, "available_bytes", lambda: 100_000)
    with pytest.raises(SeidelError, match='for the voxel grids of "Cloud"'):
        exported()


def test_a_blender_without_openvdb_says_so(scene, tmp_path, monkeypatch):
    volume_object(cloud_file(tmp_path))
    monkeypatch.setattr(vdb, "MODULE_NAMES", ("no_such_module",))
    with pytest.raises(SeidelError, match='"Cloud" needs the Python module "openvdb"'):
        exported()
