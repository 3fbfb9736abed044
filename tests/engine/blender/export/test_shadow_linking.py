"""Blocker collections, beside Cycles."""

import pytest

bpy = pytest.importorskip("bpy")
from studio import build, render

EMITTERS = {
    "point": lambda at: build.light("POINT", 200, at, shadow_soft_size=0.3),
    "area": lambda at: build.light("AREA", 60, at, (0, 0, 0), size=0.6),
    "sun": lambda at: build.light("SUN", 2, at, (0, 0, 0), angle=0.15),
    "mesh": lambda at: build.place(build.sphere(build.emission(strength=60), 1), at, 0.3),
}


@pytest.fixture
def cards(scene):
    """Two cards, a little apart, hide an emitter from a floor. The camera does not see them."""
    scene.render.resolution_x, scene.render.resolution_y = 32, 24
    build.place(build.plane(build.diffuse()), scale=4).name = "Floor"
    build.camera((0, -3, 2), lens=45)
    return [build.place(build.plane(build.diffuse()), (x, 1.9, 1.4), 0.5) for x in (-0.5, 0.65)]


def link(emitter, **objects_by_state):
    blockers = emitter.light_linking.blocker_collection = bpy.data.collections.new("Blockers")
    for state, objects in objects_by_state.items():
        for obj in objects:
            blockers.objects.link(obj)
            blockers.collection_objects[-1].light_linking.link_state = state.upper()


def set_floor(material):
    bpy.data.objects["Floor"].data.materials[0] = material


@pytest.mark.parametrize(
    ("state", "roughness"), [("include", 0), ("include", 1), ("exclude", 0), ("exclude", 0.1)]
)
@pytest.mark.parametrize("name", EMITTERS)
def test_blockers_match_cycles(cards, name, state, roughness):
    set_floor(build.glossy(roughness=roughness))
    link(EMITTERS[name]((0, 3, 2.2)), **{state: cards[:1]})
    render.assert_matches_cycles(512, count=8, max_depth=1)


def test_sharp_gloss_sees_a_lamp_past_what_an_including_set_leaves_out_as_in_cycles(cards):
    set_floor(build.glossy(roughness=0.1))
    link(EMITTERS["point"]((0, 3, 2.2)), include=cards[:1])
    render.assert_matches_cycles(512, count=8, max_depth=1)


def test_each_emitter_has_its_own_blockers_with_default_settings(cards):
    link(EMITTERS["point"]((0, 3, 2.2)), include=cards[:1], exclude=cards[1:])
    link(EMITTERS["mesh"]((1, 2.5, 2.4)), exclude=cards[:1])
    EMITTERS["area"]((-1, 2.5, 2.5))
    render.assert_defaults_match_cycles(512)


@pytest.mark.parametrize("roughness", [0, 1])
def test_a_transparent_blocker_and_a_volume_tint_light_that_has_passed_another_object(
    cards, roughness
):
    set_floor(build.glossy(roughness=roughness))
    build.place(build.plane(build.material("BsdfTransparent", Color=(1, 0.5, 0.2))), (0, 2, 1.6), 2)
    smoke = build.material("VolumeAbsorption", Color=(0.2, 1, 0.6), Density=2)
    nodes = smoke.node_tree.nodes
    smoke.node_tree.links.clear()
    build.set_inputs(nodes["Output"], Volume=nodes["Shader"].outputs[0])
    build.place(build.cube(smoke), (0, 1.5, 1.1), (1, 1, 0.1))
    link(EMITTERS["point"]((0, 3, 2.2)), exclude=cards)
    render.assert_matches_cycles(512, count=8, max_depth=1)


def test_the_camera_does_not_see_an_emitter_through_what_casts_no_shadow_of_it(cards):
    link(EMITTERS["mesh"]((0, 3, 0.5)), exclude=cards)
    cards[0].location, cards[0].rotation_euler.x = (-0.5, 2, 0.8), 1.5
    build.camera((0, -3, 2), (0, 2, 0.5))
    render.assert_matches_cycles(1024, max_depth=2)
