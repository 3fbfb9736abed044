"""Ambient Occlusion, Bevel and Raycast find what closed forms and Cycles say that they should."""

import math

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from node_rig import LIFT, both_engines, showing

from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture

pytestmark = pytest.mark.usefixtures("scene")
has_raycast = pytest.mark.skipif(
    not hasattr(bpy.types, "ShaderNodeRaycast"), reason="Raycast came with Blender 5.1"
)


def shown(material):
    return material.node_tree.nodes["Shown"]


def glowing(kind, output, inputs=None, **settings):
    """Emits a node's output, with nothing added."""
    material = showing(kind, output, **settings)
    material.node_tree.nodes["Lift"].inputs[1].default_value = (0, 0, 0)
    build.set_inputs(shown(material), **inputs or {})
    return material


def look_at_origin_from_above():
    output = bpy.context.scene.render
    output.resolution_x = output.resolution_y = 8
    build.camera((0, 0, 0.1), type="ORTHO", ortho_scale=0.001)


def measured():
    return Runs.of_rows(render.render("SEIDEL", 16, max_depth=1))


@pytest.mark.parametrize("samples", [1, 5, 16])
def test_a_ceiling_hides_the_cone_within_reach(samples):
    build.place(build.plane(glowing("AmbientOcclusion", "AO", {"Distance": 2}, samples=samples)))
    build.place(build.plane(build.diffuse()), (0, 0, 1.5), 10)
    look_at_origin_from_above()
    assert_agree(measured(), (1.5 / 2) ** 2)


def test_a_ball_hides_its_form_factor():
    build.place(build.plane(glowing("AmbientOcclusion", "AO", {"Distance": 10})))
    build.place(build.sphere(build.diffuse(), 5), (1, 0, 2))
    look_at_origin_from_above()
    assert_agree(measured(), 1 - 2 / 5**1.5)


def corner(material):
    """A block and a ball on a floor, in one object, beside another object's block."""
    parts = [build.place(build.plane(material), scale=4), build.place(build.sphere(material, 3))]
    parts.append(build.place(build.cube(material), (-1.2, 0.5, 0.3), 0.6, (0, 0, 0.4)))
    with bpy.context.temp_override(active_object=parts[1], selected_editable_objects=parts):
        bpy.context.view_layer.update()
        bpy.ops.object.join()
    other = build.place(build.cube(build.diffuse((0, 0, 0))), (1.5, -0.5, 0.5), (0.2, 1, 0.5))
    build.camera((-1, -4, 4))
    return parts[1], other


@pytest.mark.parametrize(
    ("inputs", "settings"),
    [
        ({}, {}),
        ({"Distance": 3}, {"only_local": True}),
        ({"Distance": 1.5}, {"inside": True, "samples": 3}),
        ({"Distance": 0}, {}),
    ],
)
def test_ambient_occlusion_matches_cycles(scene, inputs, settings):
    scene.world.light_settings.distance = 0.6
    corner(glowing("AmbientOcclusion", "Color", {"Color": (1, 0.5, 0.2), **inputs}, **settings))
    render.assert_matches_cycles(32, max_depth=1, ceiling=0.01)


def test_what_casts_no_shadow_does_not_occlude():
    corner(glowing("AmbientOcclusion", "AO"))[1].visible_shadow = False
    render.assert_matches_cycles(8, max_depth=1, ceiling=0.01)


def test_a_bevel_leaves_faces_flat_and_halves_the_angle_at_an_edge():
    material = showing("Bevel", samples=16)
    build.set_inputs(shown(material), Radius=0.2)
    block = build.place(build.cube(material), (0, 0, -1))
    look_at_origin_from_above()
    assert measured().mean - LIFT == pytest.approx([0, 0, 1], abs=1e-4)
    block.location.x = -0.999
    assert measured().mean - LIFT == pytest.approx([math.sqrt(0.5), 0, math.sqrt(0.5)], abs=0.03)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1.3, 0.7)])
def test_bevelled_normals_match_cycles(scale):
    material = showing("Bevel")
    build.set_inputs(shown(material), Radius=0.4)
    corner(material)[0].scale = scale
    ours, theirs = (
        render.runs(engine, 16, max_depth=1).map(lambda pixels: abs(pixels - LIFT))
        for engine in ("SEIDEL", "CYCLES")
    )
    assert_same_picture(ours, theirs, bias=render.BIAS_FROM_CYCLES)


def test_a_worn_block_matches_cycles_with_default_settings():
    material = build.material("BsdfPrincipled", Roughness=0.4)
    dirt = build.add_node(material, "AmbientOcclusion", Color=(0.8, 0.5, 0.3)).outputs["Color"]
    rounded = build.add_node(material, "Bevel", Radius=0.2).outputs[0]
    build.set_inputs(material.node_tree.nodes["Shader"], Base_Color=dirt, Normal=rounded)
    corner(material)
    build.light("SUN", 3, (1, -2, 2), aim=(0, 0, 0), angle=0.2)
    render.assert_defaults_match_cycles(32)


def test_a_sample_depends_only_on_its_seed_and_index():
    corner(glowing("AmbientOcclusion", "AO", samples=1))
    first, again, other = (render.render("SEIDEL", 1, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def aim_sideways(material):
    slanted = build.add_node(material, "CombineXYZ", X=0.8, Y=0.0, Z=0.6)
    build.set_inputs(shown(material), Direction=slanted.outputs[0], Length=2)


def assert_same_values():
    ours, theirs = both_engines()
    assert len(np.unique(theirs.round(2))) > 2
    assert (abs(ours - theirs) > 0.01).any(axis=-1).mean() < 0.01


@has_raycast
@pytest.mark.parametrize("only_local", [False, True])
@pytest.mark.parametrize("output", range(5))
def test_each_output_of_a_raycast_matches_cycles(output, only_local):
    material = showing("Raycast", output, only_local=only_local)
    aim_sideways(material)
    corner(material)
    assert_same_values()


@has_raycast
def test_a_raycast_leaves_along_the_normal_from_any_position():
    material = showing("Raycast", "Hit Distance")
    position = build.add_node(material, "NewGeometry").outputs["Position"]
    lowered = build.add_node(material, "Mapping", Vector=position, Location=(0.1, 0.2, -0.25))
    build.set_inputs(shown(material), Position=lowered.outputs[0])
    corner(material)
    assert_same_values()


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="Raycast reads attributes since Blender 5.2")
@pytest.mark.parametrize(
    ("kind", "name", "output"),
    [
        ("FLOAT", "Paint", 5),
        ("RGBA", "Paint", 5),
        ("RGBA", "Paint", 6),
        ("VECTOR", "UVMap", 5),
        ("VECTOR", "generated", 5),
    ],
)
def test_a_raycast_reads_the_attributes_of_another_object(kind, name, output):
    material = showing("Raycast")
    node = shown(material)
    node.sample_attribute_items.new(kind, "Item")
    node.inputs["Item"].default_value = name
    material.node_tree.links.new(node.outputs[output], material.node_tree.nodes["Lift"].inputs[0])
    aim_sideways(material)
    # Cycles has generated coordinates only on objects whose own nodes read them.
    checked = build.diffuse((0, 0, 0))
    checker = build.add_node(checked, "TexChecker").outputs[1]
    build.set_inputs(checked.node_tree.nodes["Shader"], Roughness=checker)
    build.place(build.plane(material), scale=3)
    block = build.place(build.cube(checked), (1.5, 0, 1), 0.9)
    build.camera((-1, -4, 4))
    paint = block.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", np.random.default_rng(0).random(32))
    assert_same_values()
