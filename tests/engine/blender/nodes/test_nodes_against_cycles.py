"""Each supported node gives what it gives in Cycles, in the same Blender.

Every case is a ball in a sheet of balls, so two renders cover hundreds of cases.
"""

import math

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

import node_cases
from mathutils import Euler, Matrix
from node_rig import render_pinpoint

from seidel.engine.blender.nodes.table import NODES
from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture, mean_colour

TILE_PIXELS = 16
LIFT = 10


def by_name(cases):
    pairs = [*cases]
    assert len(dict(pairs)) == len(pairs), "two cases share a name"
    return dict(pairs)


VALUES, SHADERS = by_name(node_cases.values()), by_name(node_cases.shaders())
WORLDS = by_name(node_cases.worlds())


def ball():
    mesh = build.sphere(None, subdivisions=2)
    rng = np.random.default_rng(0)
    second = mesh.uv_layers.new(name="Second")
    for loop in mesh.loops:
        second.uv[loop.index].vector = mesh.vertices[loop.vertex_index].co.xy * 0.5
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", rng.random(4 * len(mesh.vertices)))
    mesh.color_attributes.render_color_index = 0
    heat = mesh.attributes.new("Heat", "FLOAT", "FACE")
    heat.data.foreach_set("value", rng.random(len(mesh.polygons)))
    return mesh


def lay_out(cases, folder, make_shader, scale):
    """A new scene with a ball for each case. Returns the number of balls in a row."""
    side = math.ceil(math.sqrt(len(cases)))
    scene = build.new_scene((side * TILE_PIXELS,) * 2)
    rig = Euler((0.9, 0.2, 0.5)).to_matrix().to_4x4()
    camera = build.camera((0, 0, 1), type="ORTHO", ortho_scale=side)
    camera.matrix_world = rig @ Matrix.Translation((side / 2, side / 2, 3))
    pose = Matrix.LocRotScale(None, Euler((0.3, 0.7, 1.1)), scale)
    mesh = ball()
    for index, (name, make) in enumerate(cases.items()):
        material = bpy.data.materials.new(name)
        material.pass_index, material.cycles.emission_sampling = 3, "NONE"
        tree = node_cases.Tree(build.node_tree(material), folder)
        tree.tree.nodes.clear()
        surface = make_shader(tree, make(tree))
        extras = {
            key.title(): getattr(tree, key)
            for key in ("volume", "displacement")
            if hasattr(tree, key)
        }
        tree("OutputMaterial", surface, **extras)
        obj = build.place(mesh)
        obj.matrix_world = (
            rig @ Matrix.Translation((index % side + 0.5, index // side + 0.5, 0)) @ pose
        )
        obj.color, obj.pass_index = (0.2, 0.4, 0.6, 0.8), 2
        obj.material_slots[0].link = "OBJECT"
        obj.material_slots[0].material = material
    return scene, side


def tiles(pixels, side):
    cut = pixels[..., :3].reshape(side, TILE_PIXELS, side, TILE_PIXELS, 3).swapaxes(1, 2)
    return cut.reshape(-1, TILE_PIXELS, TILE_PIXELS, 3)


def runs_by_tile(runs, side):
    return [Runs(tile) for tile in runs.map(lambda run: tiles(run, side)).values.swapaxes(0, 1)]


def kinds_used():
    trees = [owner.node_tree for owner in (*bpy.data.materials, *bpy.data.worlds)]
    return {node.bl_idname.removeprefix("ShaderNode") for tree in trees for node in tree.nodes}


def shown(tree, value):
    """An emitter of a value, lifted so that negative ones show."""
    return tree("Emission", tree("VectorMath", value, [LIFT] * 3))


def mismatch(ours, theirs, tolerance):
    """The share of the pixels that differ. A few always do, on the edges of a pattern."""
    covered = theirs.any(axis=-1)
    assert covered.mean() > 0.3
    # Near a pole of a function, the last hundredth of a pixel between the two samples shows.
    size = np.maximum(abs(theirs - LIFT), 1)
    differs = abs(ours - theirs) > tolerance * size * np.maximum(size / 5, 1)
    return differs.any(axis=-1)[covered].mean()


@pytest.fixture(scope="module")
def value_sheet(tmp_path_factory):
    _, side = lay_out(VALUES, tmp_path_factory.mktemp("images"), shown, (0.5, 0.42, 0.46))
    ours, theirs = (tiles(render_pinpoint(engine), side) for engine in ("SEIDEL", "CYCLES"))
    return dict(zip(VALUES, zip(ours, theirs, strict=True), strict=False)), kinds_used()


@pytest.mark.parametrize("name", VALUES)
def test_value(value_sheet, name):
    assert mismatch(*value_sheet[0][name], tolerance=0.02) < 0.05


@pytest.fixture(scope="module")
def shader_sheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    scene, side = lay_out(SHADERS, folder, lambda _, shader: shader, (0.45, 0.4, 0.42))
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=(0.2, 0.3, 0.4))
    build.light("SUN", 3, (2, -1, 2), aim=(0, 0, 0), angle=0.5)
    ours, theirs = (
        runs_by_tile(render.runs(engine, 64, 4, max_depth=8, integrator="PATH"), side)
        for engine in ("SEIDEL", "CYCLES")
    )
    return dict(zip(SHADERS, zip(ours, theirs, strict=True), strict=False)), kinds_used()


@pytest.mark.parametrize("name", SHADERS)
def test_shader(shader_sheet, name):
    assert_same_picture(*shader_sheet[0][name], bias=render.BIAS_FROM_CYCLES, ceiling=0.03)


def test_the_sheets_hold_every_node_that_claims_to_match(value_sheet, shader_sheet):
    present = {k for k in NODES if hasattr(bpy.types, k if "Node" in k else f"ShaderNode{k}")}
    if not node_cases.IS_BLENDER_5:  # There they belong to Geometry Nodes alone.
        present -= {kind for kind in present if "Node" in kind}
    assert present - value_sheet[1] - shader_sheet[1] == {"TexSky"}  # Which is among the worlds.


@pytest.mark.parametrize("modifiers", [["SIMPLE_DEFORM"], ["SUBSURF", "DISPLACE"], ["ARRAY"]])
@pytest.mark.parametrize("output", [("TexCoord", "Generated"), ("NewGeometry", "Pointiness")])
def test_what_comes_from_the_shape_of_a_modified_mesh(scene, modifiers, output):
    material = build.emission()
    value = build.add_node(material, output[0]).outputs[output[1]]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=value)
    material.cycles.emission_sampling = "NONE"
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.data.materials.append(material)
    for kind in modifiers:
        bpy.context.object.modifiers.new(kind, kind)
    build.camera((1, -6, 1))
    ours, theirs = (render_pinpoint(engine)[..., :3] for engine in ("SEIDEL", "CYCLES"))
    assert abs(ours - theirs).mean() < 0.01 * theirs.mean()


def test_each_island_has_the_random_number_that_cycles_gives_it(scene):
    material = build.emission()
    random = build.add_node(material, "NewGeometry").outputs["Random Per Island"]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=random)
    build.place(build.sphere(material, 2), (-4, 0, 0)).modifiers.new("Row", "ARRAY").count = 5
    build.camera((0, -18, 0))
    ours, theirs = (
        np.unique(render_pinpoint(each)[..., 0].round(5)) for each in ("SEIDEL", "CYCLES")
    )
    assert len(ours) == 5 + 1
    assert ours == pytest.approx(theirs, abs=2e-5)


def lit_from_above(material):
    build.place(build.plane(build.diffuse()), scale=20)
    build.place(build.sphere(material), (0, 0, 1.2))
    build.light("SUN", 3, (1, 0.5, 2), aim=(0, 0, 0))
    build.camera((0, -5, 5), aim=(0, 0, 0.5))


@pytest.mark.parametrize("engine", ["SEIDEL", "CYCLES"])
def test_an_empty_slot_is_the_same_shader_in_both_engines(scene, engine):
    lit_from_above(None)
    empty = render.render(engine, 2)
    shader = "BsdfPrincipled" if node_cases.IS_BLENDER_5 else "BsdfDiffuse"
    bpy.data.meshes["Sphere"].materials[0] = build.material(shader)
    assert render.block_difference(empty, render.render(engine, 2)) < 1e-4


@pytest.mark.parametrize("shader", ["BsdfTransparent", "BsdfPrincipled"])
def test_shadows_that_are_set_to_be_opaque(scene, shader):
    material = build.material(shader, **({"Alpha": 0.3} if shader == "BsdfPrincipled" else {}))
    material.use_transparent_shadow = False
    lit_from_above(material)
    render.assert_matches_cycles(32, ceiling=0.01)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="working spaces came with Blender 5")
@pytest.mark.parametrize(
    "name",
    [
        "RGBToBW",
        "a colour as a number",
        "Wavelength",
        "Blackbody",
        "TexImage opaque and unfiltered",
        *(
            f"TexImage {{'space': '{name}'}}"
            for name in ("Display P3", "Linear Rec.709", "Non-Color")
        ),
    ],
)
def test_colours_follow_the_working_space(tmp_path, name):
    lay_out({name: VALUES[name]}, tmp_path, shown, (0.5, 0.42, 0.46))
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)
    ours, theirs = (render_pinpoint(engine)[..., :3] for engine in ("SEIDEL", "CYCLES"))
    assert mismatch(ours, theirs, tolerance=0.01) < 0.05


def world_of(scene, make, folder):
    tree = node_cases.Tree(scene.world.node_tree, folder)
    build.set_inputs(tree.tree.nodes["Background"], Color=make(tree))
    return tree


@pytest.mark.parametrize("name", WORLDS)
def test_world(scene, tmp_path, name):
    is_signed = name.startswith(("TexCoord", "NewGeometry"))
    lift = (2, 2, 2) if is_signed else (0, 0, 0)
    world_of(scene, lambda tree: tree("VectorMath", WORLDS[name](tree), lift), tmp_path)
    scene.world.cycles.sampling_method = "NONE"
    build.camera((1, 2, 3), aim=(2, 1.5, 3.2), lens=8)
    ours, theirs = (render_pinpoint(engine)[..., :3] for engine in ("SEIDEL", "CYCLES"))
    assert abs(ours - theirs).mean() < 0.02 * abs(theirs - lift).mean() + 1e-6


@pytest.mark.parametrize(
    ("elevation", "size"), [(0.1, 0.01), (1.0, 0.01), (0.7, 0.5), (-0.05, 0.01)]
)
def test_the_sun_of_a_sky_lights_a_scene(scene, tmp_path, elevation, size):
    def sky(tree):
        return tree(
            "Mix",
            1,
            tree("TexSky", sun_elevation=elevation, sun_rotation=2, sun_size=size),
            (1, 0.5, 0.2),
            data_type="RGBA",
            blend_type="MULTIPLY",
        )

    world_of(scene, sky, tmp_path)
    scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 64
    build.place(build.plane(build.diffuse()), scale=20)
    build.place(build.sphere(build.diffuse()), (0, 0, 1))
    build.camera((0, -5, 6))
    render.assert_matches_cycles(32, max_depth=2)


def test_a_sun_that_a_light_path_hides_from_the_camera_still_lights(scene, tmp_path):
    def sky(tree):
        is_seen = tree("LightPath", out="Is Camera Ray")
        disc = tree("TexSky", sun_size=0.2, sun_elevation=0.4)
        return tree("Mix", is_seen, disc, (1, 2, 3), data_type="RGBA")

    world_of(scene, sky, tmp_path)
    scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 64
    build.place(build.plane(build.diffuse()), scale=20)
    build.camera((0, -5, 2), aim=(0, 5, 3), lens=20)
    render.assert_matches_cycles(32, max_depth=2)


@pytest.mark.parametrize("is_transparent", [False, True])
def test_the_camera_sees_the_sun_disc_unless_the_film_is_transparent(
    scene, tmp_path, is_transparent
):
    world_of(scene, lambda tree: tree("TexSky", sun_size=0.3, sun_elevation=0.6), tmp_path)
    scene.world.cycles.sampling_method = "NONE"
    scene.render.film_transparent = is_transparent
    build.camera((0, 0, 0), aim=(0, 1, 0.7))
    ours, theirs = (render.runs(engine, 8) for engine in ("SEIDEL", "CYCLES"))
    assert ours.mean[..., 3] == pytest.approx(theirs.mean[..., 3], abs=1e-5)
    if is_transparent:
        assert not ours.values.any()
    else:  # The disc is evenly bright, where Cycles darkens its limb, so only the sum is the same.
        assert_agree(ours.map(mean_colour), theirs.map(mean_colour), ceiling=0.03)


def test_a_textured_ball_under_a_sky_matches_cycles_with_default_settings(scene, tmp_path):
    world_of(scene, lambda tree: tree("TexSky", sun_elevation=0.7, sun_size=0.1), tmp_path)
    scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 64
    material = build.diffuse()
    cells = build.add_node(material, "TexVoronoi").outputs["Color"]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=cells)
    lit_from_above(material)
    render.assert_defaults_match_cycles(64)
