"""Geometry, instancing and per-object settings, beside Cycles."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from object_rig import animate, geometry_nodes, instance_of, move_to_new_collection, particles

from seidel.engine.blender import unsupported
from studio import build, render
from studio.noise import Runs, assert_same_picture


@pytest.fixture
def stage(scene):
    """A floor under a sun and a dim sky."""
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=(0.1, 0.15, 0.2))
    build.place(build.plane(build.diffuse((0.6, 0.6, 0.6))), scale=2.5).name = "Floor"
    build.light("SUN", 3, (-1, -0.5, 1.5), (0, 0, 0), angle=0.1)
    build.camera((0, -4.5, 3), (0, 0, 0.4))
    return scene


def red():
    return build.diffuse((0.8, 0.1, 0.1))


def box(at=(0, 0, 0.51), scale=0.5, material=None):
    return build.place(build.cube(material or red()), at, scale, (0, 0, 0.4))


def render_only_modifier():
    modifier = box(scale=0.8).modifiers.new("Subdivision", "SUBSURF")
    modifier.levels, modifier.render_levels = 0, 2


def being_edited():
    subdivided, plain = box((-0.8, 0, 0.51)), box((0.8, 0, 0.51))
    subdivided.modifiers.new("Subdivision", "SUBSURF")
    build.place(plain.data, (0, -1, 0.3), 0.2)
    referrer = box()
    geometry_nodes(referrer, ("InstanceOnPoints", {"Instance": "ObjectInfo", "Scale": (0.2,) * 3}))
    referrer.modifiers[0].node_group.nodes["Object Info"].inputs[0].default_value = plain
    for obj in (subdivided, plain):
        obj.select_set(True)
    bpy.context.view_layer.objects.active = plain
    bpy.ops.object.mode_set(mode="EDIT")


def film_exposure():
    bpy.context.scene.cycles.film_exposure = 1.7


def text_curve_and_metaball():
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.extrude = "Aa", 0.1
    text.materials.append(red())
    build.place(text, (-1.5, 0, 0.1), 1.5, (1.2, 0, 0))
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.5, location=(1, 0, 0.3))
    bpy.context.object.data.bevel_depth = 0.15
    bpy.ops.object.metaball_add(radius=0.7, location=(0, -1, 0.4))


def mirrored_and_stretched():
    ball = build.sphere(red(), 2)
    build.place(ball, (-0.8, 0, 0.5), (-0.7, 0.3, 0.5), (0.3, 0.2, 0.6))
    build.place(ball, (0.8, 0, 0.5), (0.2, 0.8, 0.5), (0, 0.5, 0.3))


def material_slots():
    first = box((-0.8, 0, 0.51))
    first.data.materials.append(build.diffuse((0.1, 0.8, 0.1)))
    first.data.materials.append(None)
    first.data.polygons.foreach_set("material_index", [0, 1, 2, 1, 0, 1])
    second = build.place(first.data, (0.8, 0, 0.51), 0.5)
    second.material_slots[1].link = "OBJECT"
    second.material_slots[1].material = build.diffuse((0.1, 0.1, 0.8))


def nested_collections():
    lamp = build.light("POINT", 20, (0, -0.6, 0.5))
    inner = move_to_new_collection(box(scale=0.3), lamp, linked=False)
    pair = instance_of(inner, (-0.5, 0, 0)), instance_of(inner, (0.5, 0, 0), (1, 1, -0.5))
    outer = move_to_new_collection(*pair, linked=False)
    instance_of(outer, (-0.5, 1, 0))
    instance_of(outer, (0.5, -0.5, 0.6))


def particle_instances():
    emitter = build.place(build.plane(red()), (0, 0, 0.3))
    emitter.show_instancer_for_render = False
    pebble = box((9, 0, 0), 1)
    particles(emitter, count=30, render_type="OBJECT", instance_object=pebble, particle_size=0.03)


def geometry_node_instances():
    grid = build.place(build.plane(red(), 2), (0, 0, 0.3), 1.2)
    geometry_nodes(grid, ("InstanceOnPoints", {"Instance": "MeshCone", "Scale": (0.2, 0.3, 0.4)}))


def random_colour_per_instance():
    material = build.diffuse()
    random = build.add_node(material, "ObjectInfo").outputs["Random"]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=random)
    group = move_to_new_collection(box((0, 0, 0.3), 0.3, material), linked=False)
    for x in (-1, 0, 1):
        box((x, 0.8, 0.31), 0.3, material)
        instance_of(group, (x, -0.5, 0.01))


def hidden_objects():
    box((-0.8, 0, 0.51)).hide_render = True
    box((0.8, 0, 0.51)).hide_viewport = True
    move_to_new_collection(box((0, -1, 0.51)))
    bpy.context.view_layer.layer_collection.children["Group"].exclude = True


def material_override():
    box()
    bpy.context.view_layer.material_override = build.diffuse((0.1, 0.3, 0.8))


def world_override():
    world = bpy.data.worlds.new("Override")
    build.set_inputs(build.node_tree(world).nodes["Background"], Color=(1, 0.3, 0))
    bpy.context.view_layer.world_override = world


def world_hidden_from_the_camera():
    bpy.context.scene.world.cycles_visibility.camera = False
    build.set_inputs(bpy.context.scene.world.node_tree.nodes["Background"], Strength=10)


def indirect_only_collection():
    move_to_new_collection(box())
    bpy.context.view_layer.layer_collection.children["Group"].indirect_only = True


def link_light(state):
    receivers = bpy.data.collections.new("Receivers")
    receivers.objects.link(box((-0.8, 0, 0.51)))
    receivers.collection_objects[0].light_linking.link_state = state
    box((0.8, 0, 0.51))
    lamp = build.light("AREA", 80, (0, -2, 2), (0, 0, 0))
    glowing = box((0, -1, 1.5), 0.1, build.emission(strength=40))
    for emitter in (lamp, glowing):
        emitter.light_linking.receiver_collection = receivers


def light_linking_includes():
    link_light("INCLUDE")


def light_linking_excludes():
    link_light("EXCLUDE")


@pytest.mark.parametrize(
    "arrange",
    [
        render_only_modifier,
        being_edited,
        film_exposure,
        text_curve_and_metaball,
        mirrored_and_stretched,
        material_slots,
        nested_collections,
        particle_instances,
        geometry_node_instances,
        random_colour_per_instance,
        hidden_objects,
        material_override,
        world_override,
        world_hidden_from_the_camera,
        indirect_only_collection,
        light_linking_includes,
        light_linking_excludes,
    ],
)
def test_scene_matches_cycles(stage, arrange):
    arrange()
    render.assert_matches_cycles(16, max_depth=3)


@pytest.mark.parametrize("ray", ["camera", "diffuse", "glossy", "transmission", "shadow"])
def test_ray_visibility_matches_cycles(stage, ray):
    stage.objects["Sun"].data.angle = 1.5  # Its caustics would otherwise be mostly noise.
    # An emitter that casts no shadow shines through itself, by an amount that depends on MIS.
    material = red() if ray == "shadow" else build.emission((1, 0.1, 0), 3)
    setattr(box(material=material), f"visible_{ray}", False)
    build.place(build.plane(build.glossy()), (-1, 1.2, 1), 1, (1.57, 0, 0.5))
    build.place(build.plane(build.glass(1.1)), (0.5, -1, 1), 0.5, (1.2, 0, 0))
    render.assert_matches_cycles(32, max_depth=3, integrator="PATH")


def assert_colour_and_alpha_match_cycles(pixels, expected):
    for channels in slice(3), [3] * 3:
        ours, theirs = (Runs(runs.values[..., channels]) for runs in (pixels, expected))
        assert_same_picture(ours, theirs, bias=render.BIAS_FROM_CYCLES)


def by_both_engines(samples):
    return (render.runs(engine, samples, max_depth=3) for engine in ("SEIDEL", "CYCLES"))


@pytest.mark.parametrize("through", ["object", "collection", "instancer", "source"])
def test_holdout_and_transparent_film_match_cycles(stage, through):
    stage.render.film_transparent = True
    obj = box()
    group = move_to_new_collection(obj, linked=through in ("object", "collection"))
    if through in ("instancer", "source"):
        instance_of(group, (0, 0, 0)).is_holdout = through == "instancer"
    if through in ("object", "source"):
        obj.is_holdout = True
    elif through == "collection":
        bpy.context.view_layer.layer_collection.children["Group"].holdout = True
    assert_colour_and_alpha_match_cycles(*by_both_engines(16))


@pytest.mark.parametrize("is_transparent", [True, False])
def test_a_shadow_catcher_matches_cycles(stage, is_transparent):
    stage.render.film_transparent = is_transparent
    stage.objects["Floor"].is_shadow_catcher = True
    box()
    assert_colour_and_alpha_match_cycles(*by_both_engines(32))


def test_a_shadow_catcher_and_a_holdout_match_cycles_with_default_settings(stage):
    stage.render.film_transparent = stage.objects["Floor"].is_shadow_catcher = True
    box()
    box((1, -1, 0.31), 0.3).is_holdout = True
    reference = render.runs_like_defaults("CYCLES", 64)
    assert_colour_and_alpha_match_cycles(render.runs_with_defaults(), reference)


def test_instances_links_and_motion_match_cycles_with_default_settings(stage):
    nested_collections()
    light_linking_excludes()
    stage.render.use_motion_blur = True
    animate(box(scale=0.3), "location", (-1, -1.5, 0.4), (1, -1.5, 0.4))
    stage.frame_set(1)
    render.assert_defaults_match_cycles(64)


@pytest.mark.parametrize("position", ["START", "CENTER", "END"])
@pytest.mark.parametrize("mover", ["object", "instance", "camera"])
def test_motion_blur_matches_cycles(stage, mover, position):
    stage.render.use_motion_blur = True
    stage.render.motion_blur_position = position
    stage.render.motion_blur_shutter = 0.4
    obj = box(material=build.emission((2, 2, 0)))
    if mover == "instance":
        obj = instance_of(move_to_new_collection(obj, linked=False), (0, 0, 0))
    elif mover == "camera":
        obj = stage.camera
    x, y, z = obj.location
    animate(obj, "location", (x - 1.5, y, z), (x + 1.5, y, z))
    stage.frame_set(1)
    render.assert_matches_cycles(32, max_depth=1)
    assert (stage.frame_current, stage.frame_subframe) == (1, 0)


def test_what_is_left_out_is_listed_by_object(stage, capfd):
    box(material=build.material("EeveeSpecular")).name = "Candle"
    bpy.context.view_layer.use_pass_shadow = True
    render.render(samples=1)
    for text in ("\n".join(unsupported.in_scene(stage)), capfd.readouterr().out):
        for name in ('"Candle"', "EeveeSpecular", "Shadow"):
            assert name in text


@pytest.mark.parametrize("mover", ["object", "mirrored object", "camera"])
def test_a_disc_that_spins_fast_keeps_its_size(scene, mover):
    corners = [(np.cos(angle), np.sin(angle), 0) for angle in np.arange(96) * 2 * np.pi / 96]
    disc = build.place(build.mesh(build.emission(), corners, [range(96)]))
    disc.scale.x = -1 if mover == "mirrored object" else 1
    camera = build.camera((0, 0, 5), type="ORTHO", ortho_scale=3)
    still = render.render(samples=16, max_depth=1)[..., 0].mean()
    animate(camera if mover == "camera" else disc, "rotation_euler", (0, 0, 0), (0, 0, 4 * np.pi))
    scene.render.use_motion_blur = True
    scene.frame_set(1)
    assert render.render(samples=16, max_depth=1)[..., 0].mean() == pytest.approx(still, rel=0.003)


def test_an_object_that_grows_from_nothing_is_blurred_as_in_cycles(stage):
    stage.render.use_motion_blur, stage.render.motion_blur_shutter = True, 1
    obj = box(material=build.emission((2, 2, 0)))
    obj.cycles.motion_steps = 2
    for frame, scale in ((0.75, 0), (1.5, 1)):
        obj.scale = (scale,) * 3
        obj.keyframe_insert("scale", frame=frame)
    stage.frame_set(1)
    render.assert_matches_cycles(64, max_depth=1, ceiling=0.03)


def reads_everything():
    material = red()
    total = build.add_node(material, "TexCoord").outputs["Generated"]
    for name in ("N", "uv", "pointiness", "random_per_island", "tangent", "Group", "edge"):
        node, add = build.add_node(material, "Attribute"), build.add_node(material, "VectorMath")
        node.attribute_name = name
        material.node_tree.links.new(total, add.inputs[0])
        material.node_tree.links.new(node.outputs["Fac"], add.inputs[1])
        total = add.outputs[0]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=total)
    return material


def empty_data():
    kinds = ("meshes", "hair_curves", "pointclouds", "volumes", "metaballs", "lattices")
    makers = (getattr(bpy.data, kind) for kind in kinds if hasattr(bpy.data, kind))
    curves = [bpy.data.curves.new("Empty", kind) for kind in ("CURVE", "SURFACE", "FONT")]
    curves[-1].body = ""
    for data in [*(maker.new("Empty") for maker in makers), *curves]:
        if hasattr(data, "materials"):
            data.materials.append(reads_everything())
        build.place(data)


def meshes_without_area():
    line = [(0, 0, 1), (1, 0, 1), (2, 0, 1)]
    for points, faces in ((line, []), (line, [(0, 1, 2)]), ([(0, 0, 1)] * 3, [(0, 1, 2)])):
        obj = build.place(build.mesh(reads_everything(), points, faces))
        obj.vertex_groups.new(name="Group")
        obj.data.attributes.new("edge", "FLOAT", "EDGE")
        obj.modifiers.new("Twist", "SIMPLE_DEFORM")


def hair_without_length():
    for sizes in ([1], [1, 2, 1]):
        curves = bpy.data.hair_curves.new("Hair")
        curves.add_curves(sizes)
        curves.attributes["position"].data.foreach_set("vector", [0, 0, -9] * sum(sizes))
        build.place(curves)


def geometry_that_nodes_delete():
    for steps in (["DeleteGeometry"], ["MeshToPoints", "DeleteGeometry"], ["InstanceOnPoints"],
                  ["MeshToCurve", "DeleteGeometry"]):  # fmt: skip
        geometry_nodes(box(material=reads_everything()), *((kind, {}) for kind in steps))


def particle_systems_without_particles():
    for settings in ({"count": 0}, {"count": 0, "child_type": "SIMPLE"}, {"render_type": "OBJECT"},
                     {"render_type": "COLLECTION"}, {"count": 3, "hair_length": 0}):  # fmt: skip
        particles(box((0, 0, -9)), **settings)
    particles(build.place(bpy.data.meshes.new("Empty")), count=5, child_type="INTERPOLATED")


def empty_instancers():
    instance_of(None, (0, 0, 0))
    instance_of(bpy.data.collections.new("Empty"), (0, 0, 0))
    instance_of(move_to_new_collection(box(), linked=False), (0, 0, 0), scale=0)
    box().parent = parent = build.place(bpy.data.meshes.new("Empty"))
    parent.instance_type = "VERTS"


@pytest.mark.parametrize("is_blurred", [False, True])
@pytest.mark.parametrize(
    "arrange",
    [
        empty_data,
        meshes_without_area,
        hair_without_length,
        geometry_that_nodes_delete,
        particle_systems_without_particles,
        empty_instancers,
    ],
)
def test_what_is_empty_leaves_the_picture_as_it_is(stage, arrange, is_blurred):
    stage.render.use_motion_blur = is_blurred
    expected = render.render(samples=4, max_depth=1)
    arrange()
    assert render.block_difference(render.render(samples=4, max_depth=1), expected) < 0.005


def test_objects_may_start_to_move_in_the_middle_of_an_animation(scene, tmp_path):
    build.camera((0, -6, 0))
    for x in -1, 1:
        ball = build.place(build.sphere(build.emission()), (x, 0, 0), 0.3)
        ball.keyframe_insert("location", frame=2)
        ball.location.z = 1
        ball.keyframe_insert("location", frame=3)
    scene.render.use_motion_blur, scene.render.motion_blur_position = True, "START"
    scene.frame_end, scene.render.filepath, scene.seidel.samples = 2, f"{tmp_path}/", 1
    bpy.ops.render.render(animation=True)
    assert len(list(tmp_path.glob("*.png"))) == 2
