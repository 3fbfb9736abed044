"""Lamps whose nodes vary their light, beside Cycles."""

import math
import pickle

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
import node_cases
from node_rig import render_pinpoint

from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.render.farm.digest import scene_digest
from studio import build, render

LAMPS = {
    "point": ("POINT", 60, {"shadow_soft_size": 0}),
    "soft point": ("POINT", 60, {"shadow_soft_size": 0.4}),
    "sphere": ("POINT", 60, {"shadow_soft_size": 0.4, "use_soft_falloff": False}),
    "spot": ("SPOT", 60, {"spot_size": 1.4, "shadow_soft_size": 0}),
    "sphere spot": ("SPOT", 60, {"shadow_soft_size": 0.3, "use_soft_falloff": False}),
    "rectangle": ("AREA", 30, {"shape": "RECTANGLE", "size": 1.5, "size_y": 0.7}),
    "narrow disk": ("AREA", 30, {"shape": "DISK", "size": 1.5, "spread": 0.3}),
    "sun": ("SUN", 3, {"angle": 0.8}),
}
VECTORS = [
    *(("TexCoord", name) for name in ("Generated", "Normal", "UV", "Object", "Reflection")),
    *(("NewGeometry", name) for name in ("Position", "Normal", "Incoming", "Parametric")),
]
NEED_A_MESH = "Bevel", "Bump", "NormalMap", "Tangent", "NewGeometry out=2", "Wireframe"
needs_lamp_objects = pytest.mark.skipif(
    bpy.app.version < (4, 5), reason="Cycles' lamps became objects in Blender 4.5"
)


@pytest.fixture
def stage(scene):
    """A floor, of which one half is a mirror, so that rays hit the lamp too."""
    scene.render.resolution_x, scene.render.resolution_y = 32, 24
    build.place(build.plane(build.diffuse()), (-3, 0, 0), 3)
    build.place(build.plane(build.glossy((0.03, 0.03, 0.03))), (3, 0, 0), 3)
    build.camera((0, -2.5, 2), lens=30)
    return scene


def add_lamp(name):
    kind, energy, settings = LAMPS[name]
    lamp = build.light(kind, energy, (0.6, 1.5, 1.4), (-0.3, 0, 0), **settings)
    lamp.rotation_euler.rotate_axis("Z", 0.6)
    lamp.scale = 1.2, 0.8, 1
    build.node_tree(lamp.data)
    return lamp


def feed(lamp, **inputs):
    build.set_inputs(lamp.data.node_tree.nodes["Emission"], **inputs)


def output(lamp, kind, name, **inputs):
    return build.add_node(lamp.data, kind, **inputs).outputs[name]


def assert_matches_cycles():
    """By paths alone, since otherwise the mirror shows lamps of no size, which Cycles' does not."""
    render.assert_matches_cycles(128, max_depth=1, integrator="PATH")


def as_colour(lamp, vector):
    """Positive, and different for each lane and sign."""
    mapped = output(lamp, "Mapping", 0, Vector=vector, Location=(0.5, 0.5, 0.5), Scale=(2, 2, 2))
    wave = build.add_node(lamp.data, "VectorMath", Vector=mapped)
    wave.operation = "SINE"
    return output(lamp, "Mapping", 0, Vector=wave.outputs[0], Location=(1, 1, 1))


@needs_lamp_objects
@pytest.mark.parametrize("name", LAMPS)
def test_coordinates_on_a_lamp_match_cycles(stage, name):
    lamp = add_lamp(name)
    for kind, socket in VECTORS:
        feed(lamp, Color=as_colour(lamp, output(lamp, kind, socket)))
        assert_matches_cycles()


@pytest.mark.parametrize("name", ["sphere spot", "narrow disk"])
def test_a_lamp_projects_an_image_as_in_cycles_with_default_settings(stage, name):
    lamp = add_lamp(name)
    texture = build.add_node(lamp.data, "TexImage")
    texture.image = build.image(np.random.default_rng(0).random((4, 5, 3)))
    feed(lamp, Color=texture.outputs[0])
    render.assert_defaults_match_cycles(256)


@pytest.mark.parametrize("name", ["point", "rectangle", "sun"])
@pytest.mark.parametrize("falloff", ["Linear", "Constant"])
def test_light_falloff_matches_cycles(stage, name, falloff):
    lamp = add_lamp(name)
    feed(lamp, Strength=output(lamp, "LightFalloff", falloff, Strength=1, Smooth=2))
    assert_matches_cycles()


@pytest.mark.parametrize("socket", ["Ray Length", "Ray Depth", "Is Glossy Ray", "Is Camera Ray"])
def test_light_path_on_a_lamp_matches_cycles(stage, socket):
    lamp = add_lamp("sphere")
    lamp.visible_camera, lamp.location.z = True, 0.6
    feed(lamp, Color=as_colour(lamp, output(lamp, "LightPath", socket)))
    assert_matches_cycles()


@needs_lamp_objects
def test_lamps_that_share_nodes_each_read_their_own_object(stage):
    first = add_lamp("point")
    second = build.place(first.data, (-1.5, 0, 0.5))
    first.color, second.color = (1, 0.2, 0, 1), (0, 0.5, 1, 1)
    first["gain"], second["gain"] = 2.0, 0.25
    gain = build.add_node(first.data, "Attribute")
    gain.attribute_type, gain.attribute_name = "OBJECT", "gain"
    feed(first, Color=output(first, "ObjectInfo", "Color"), Strength=gain.outputs["Fac"])
    assert_matches_cycles()
    feed(first, Strength=output(first, "ObjectInfo", "Random"))
    assert_matches_cycles()


@needs_lamp_objects
def test_instanced_lamps_read_their_instancer(stage):
    lamp, lamps = add_lamp("point"), bpy.data.collections.new("Lamps")
    stage.collection.objects.unlink(lamp)
    lamps.objects.link(lamp)
    for x, tint in (-2, (1.0, 0.1, 0.1)), (-1, (0.1, 0.1, 1.0)):
        instancer = build.place(None, (x, -1, -0.8))
        instancer.instance_type, instancer.instance_collection = "COLLECTION", lamps
        instancer["tint"] = tint
    node = build.add_node(lamp.data, "Attribute")
    node.attribute_type, node.attribute_name = "INSTANCER", "tint"
    feed(lamp, Color=node.outputs["Color"])
    assert_matches_cycles()


@needs_lamp_objects
def test_every_node_gives_on_a_lamp_what_it_gives_in_cycles(tmp_path):
    cases = dict(node_cases.values())
    side = math.ceil(math.sqrt(len(cases)))
    build.new_scene((4 * side, 4 * side))
    build.camera((side / 2, side / 2, 3), (side / 2, side / 2, 0), type="ORTHO", ortho_scale=side)
    for index, make in enumerate(cases.values()):
        at = index % side + 0.5, index // side + 0.5, 0
        lamp = build.light("AREA", math.pi, at, size=1)
        lamp.rotation_euler, lamp.visible_camera = (math.pi, 0, 0), True
        tree = node_cases.Tree(build.node_tree(lamp.data), tmp_path)
        feed(lamp, Color=tree("VectorMath", make(tree), [10] * 3))
    ours, theirs = (render_pinpoint(engine)[..., :3] for engine in ("SEIDEL", "CYCLES"))
    # Near a pole of a function, the last hundredth of a pixel between the two samples shows.
    differs = (abs(ours - theirs) > 0.02 * np.maximum(abs(theirs - 10), 1) ** 2).any(axis=2)
    shares = differs.reshape(side, 4, side, 4).mean(axis=(1, 3)).ravel()
    unlike = [name for name, share in zip(cases, shares, strict=False) if share > 0.3]
    assert [name for name in unlike if not name.startswith(NEED_A_MESH)] == []


def test_an_export_keeps_a_lamps_nodes_until_they_change_and_a_worker_gets_the_same(stage):
    lamp, exporter = add_lamp("spot"), SceneExporter()
    feed(lamp, Color=output(lamp, "TexCoord", "UV"))
    first = exporter.update(bpy.context.evaluated_depsgraph_get(), None)
    assert scene_digest(pickle.loads(pickle.dumps(first))) == scene_digest(first)
    lamp.data.energy *= 2
    brighter = exporter.export_still(bpy.context.evaluated_depsgraph_get(), first.camera)
    assert brighter.lamps[0].nodes is first.lamps[0].nodes
    feed(lamp, Color=output(lamp, "TexCoord", "Normal"))
    edited = exporter.export_still(bpy.context.evaluated_depsgraph_get(), first.camera)
    assert scene_digest(edited) != scene_digest(brighter)
