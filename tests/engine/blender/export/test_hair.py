"""Hair and points, side by side with Cycles."""

import pickle

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from object_rig import (
    hair_curves,
    instance_of,
    move_to_new_collection,
    particle_hair,
    particles,
    point_cloud,
)

from seidel.engine.blender import unsupported
from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.blender.export.meshes import hair_paths
from seidel.engine.render.farm.digest import scene_digest
from seidel.engine.scene.build import SceneBuilder
from studio import build, render
from studio.noise import assert_agree, assert_same_picture

MAKERS = hair_curves, particle_hair, point_cloud
CHILDREN = {"child_type": "INTERPOLATED", "count": 8, "rendered_child_count": 5, "child_percent": 5}


@pytest.fixture
def stage(scene):
    scene.render.resolution_x, scene.render.resolution_y = 48, 32
    build.camera((0, -4, 2), (0, 0, 0.5))
    return scene


def light_up(stage):
    build.set_inputs(stage.world.node_tree.nodes["Background"], Color=(0.1, 0.15, 0.2))
    build.place(build.plane(build.diffuse((0.4, 0.4, 0.4))), scale=2.5)
    build.light("SUN", 3, (-1, -0.5, 1.5), (0, 0, 0), angle=0.1)


def showing(kind, output, signed=False, **settings):
    """A material that emits one output of a node."""
    material = build.emission()
    node = build.add_node(material, kind)
    for name, value in settings.items():
        setattr(node, name, value)
    value = node.outputs[output]
    if signed:
        shift = build.add_node(material, "VectorMath", Vector=value)
        shift.inputs[1].default_value, value = (1.5,) * 3, shift.outputs[0]
    build.set_inputs(material.node_tree.nodes["Shader"], Color=value)
    return material


def assert_looks_alike(stage, samples=64, max_depth=1):
    render.assert_matches_cycles(samples, max_depth=max_depth)
    assert unsupported.in_scene(stage) == []


def set_shape(stage, shape):
    if shape not in stage.cycles_curves.bl_rna.properties["shape"].enum_items:
        pytest.skip("this Blender has no such shape of curves")
    stage.cycles_curves.shape = shape


@pytest.mark.parametrize("shape", ["RIBBONS", "THICK", "THICK_LINEAR"])
@pytest.mark.parametrize("surface", ["BsdfDiffuse", "BsdfPrincipled"])
def test_lit_curves(stage, shape, surface):
    set_shape(stage, shape)
    light_up(stage)
    color = {"Base_Color" if surface == "BsdfPrincipled" else "Color": (0.9, 0.5, 0.2)}
    hair_curves(build.material(surface, **color), radius=0.06).scale = 1.2, 0.8, 1
    assert_looks_alike(stage, max_depth=4)


@pytest.mark.parametrize("shape", ["RIBBONS", "THICK", "THICK_LINEAR"])
def test_fur(stage, shape):
    """Its strands are thin: from inside another, a ray is stopped by some builds of Cycles."""
    set_shape(stage, shape)
    light_up(stage)
    stage.objects["Sun"].data.angle = 1.0
    hair_curves(build.material("BsdfHairPrincipled", Color=(0.7, 0.5, 0.3)), 400, 0.004)
    assert_looks_alike(stage, 128, max_depth=8)


@pytest.mark.parametrize("kind", ["POINT", "AREA"])
def test_fur_between_a_small_lamp_and_a_large_one(stage, kind):
    hair_curves(build.material("BsdfHairPrincipled", Color=(0.7, 0.5, 0.3)), 600, 0.008)
    build.light(kind, 60, (1, 2, 2), (0, 0, 0.5))
    build.place(build.plane(build.emission()), (-2, -1, 1), 1.5, (0, 1.5, 0)).visible_camera = False
    means = (render.runs(each, 256, 8, max_depth=4).map(np.mean) for each in ("SEIDEL", "CYCLES"))
    assert_agree(*means, bias=0.005)


@pytest.mark.parametrize("subdivisions", [0, 4])
def test_the_subdivisions_of_ribbons(stage, subdivisions):
    stage.cycles_curves.subdivisions = subdivisions
    hair_curves(build.emission(), points=3)
    render.assert_matches_cycles(64, bias=0.01)  # Cycles' pieces narrow a little at sharp bends.


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="this Blender cannot set a curve's type")
def test_poly_curves(stage):
    hair_curves(showing("NewGeometry", "True Normal", True), points=3).data.set_types(type="POLY")
    assert_looks_alike(stage)


@pytest.mark.parametrize("surface", [build.diffuse, build.glossy, build.glass, build.emission])
def test_lit_points(stage, surface):
    light_up(stage)
    stage.objects["Sun"].data.angle = 1.0  # Or Cycles could not find their caustics.
    point_cloud(surface())
    assert_looks_alike(stage, 256, max_depth=3)


def test_all_three_with_default_settings(stage):
    light_up(stage)
    for x, make in enumerate(MAKERS, -1):
        obj = make(build.material("BsdfPrincipled", Base_Color=(0.8, 0.4, 0.1)))
        obj.location.x, obj.scale = x, (0.5,) * 3
    render.assert_defaults_match_cycles(64)


@pytest.mark.parametrize(
    "output", ["Is Strand", "Intercept", "Length", "Thickness", "Tangent Normal", "Random"]
)
@pytest.mark.parametrize("make", [hair_curves, particle_hair])
def test_curves_info(stage, make, output):
    make(showing("HairInfo", output, signed=output == "Tangent Normal"))
    assert_looks_alike(stage)


@pytest.mark.parametrize("output", ["Position", "Radius", "Random"])
def test_point_info(stage, output):
    point_cloud(showing("PointInfo", output, signed=output == "Position"))
    assert_looks_alike(stage)


@pytest.mark.parametrize(
    ("kind", "output"),
    [
        ("NewGeometry", "Normal"),
        ("NewGeometry", "True Normal"),
        ("NewGeometry", "Parametric"),
        ("TexCoord", "Generated"),
    ],
)
@pytest.mark.parametrize("make", MAKERS)
def test_coordinates(stage, make, kind, output):
    make(showing(kind, output, signed=True))
    assert_looks_alike(stage)


def test_the_tangent_runs_along_a_strand(stage):
    hair_curves(showing("NewGeometry", "Tangent", signed=True))
    assert_looks_alike(stage)


@pytest.mark.parametrize("domain", ["POINT", "CURVE"])
@pytest.mark.parametrize("kind", ["FLOAT2", "FLOAT_VECTOR"])
def test_attributes_of_curves(stage, domain, kind):
    is_uv_map = (domain, kind) == ("CURVE", "FLOAT2")
    named = showing("Attribute", "Fac", attribute_name="Dye")
    curves = hair_curves(showing("TexCoord", "UV") if is_uv_map else named).data
    values = curves.attributes.new("Dye", kind, domain).data
    values.foreach_set(
        "vector", np.random.default_rng(0).random(len(values) * len(values[0].vector))
    )
    assert_looks_alike(stage)


@pytest.mark.parametrize("children", [{}, CHILDREN], ids=["parents", "children"])
@pytest.mark.parametrize("data", ["UV", "colour"])
def test_particle_hair_takes_its_emitter_s_attributes(stage, children, data):
    dyed = showing("VertexColor", "Color", layer_name="Dye")
    emitter = particle_hair(showing("TexCoord", "UV") if data == "UV" else dyed, **children)
    colors = emitter.data.color_attributes.new("Dye", "BYTE_COLOR", "CORNER").data
    colors.foreach_set("color", np.random.default_rng(0).random(4 * len(colors)))
    emitter.show_instancer_for_render = False
    assert_looks_alike(stage)


@pytest.mark.parametrize(
    "settings",
    [
        {"shape": -0.7, "tip_radius": 0.4, "use_close_tip": False},
        {"shape": 0.6, "tip_radius": 1.0, "render_step": 2},
        CHILDREN | {"kink": "SPIRAL", "kink_amplitude": 0.1},
        CHILDREN | {"child_length": 0.4, "child_length_threshold": 0.5},
    ],
    ids=["blunt", "pointed", "spiral", "cut"],
)
def test_the_shape_of_particle_hair(stage, settings):
    particle_hair(build.emission(), **settings).show_instancer_for_render = False
    assert_looks_alike(stage)


def test_particle_hair_of_two_systems_on_instances(stage):
    emitter = particle_hair(showing("HairInfo", "Random"), count=10)
    emitter.modifiers.new("More", "PARTICLE_SYSTEM")
    second = emitter.particle_systems[1]
    second.seed, second.settings = 1, emitter.particle_systems[0].settings.copy()
    group = move_to_new_collection(emitter, linked=False)
    instance_of(group, (-0.8, 0, 0), 0.7)
    instance_of(group, (0.8, 0, 0), 0.5).rotation_euler.y = 0.5
    assert_looks_alike(stage)


@pytest.mark.parametrize("settings", [{"count": 2500}, CHILDREN | {"child_percent": 300}])
def test_blender_s_cache_holds_the_paths_that_it_gives_out(stage, settings, monkeypatch):
    emitter = particle_hair(build.emission(), **settings)
    emitter = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get())
    system = emitter.particle_systems[0]
    numbers, points = hair_paths.shown_strands(system, is_for_render=False)
    assert len(numbers) > 2048  # Several of Blender's runs.
    copied = hair_paths._copied_from_cache(system, numbers, points)
    assert copied == pytest.approx(
        hair_paths._asked_for(emitter, system, numbers, points), abs=1e-5
    )
    in_bulk = hair_paths.read_paths(emitter, system, False)
    monkeypatch.setattr(hair_paths, "_NEWEST_KNOWN", (0, 0))
    assert hair_paths.read_paths(emitter, system, False) == pytest.approx(in_bulk, abs=1e-5)


@pytest.mark.parametrize(
    "output",
    ["Index", "Random", "Age", "Lifetime", "Location", "Size", "Velocity", "Angular Velocity"],
)
def test_particle_info(stage, output):
    material = showing("ParticleInfo", output, signed="Velocity" in output or output == "Location")
    bead = build.place(build.cube(material), (1.5, 0, 0), 0.2)
    emitter = build.place(build.plane(build.diffuse()), (0, 0, 0.3))
    motion = {"normal_factor": 2, "factor_random": 0.5, "lifetime_random": 0.5, "frame_end": 4}
    spin = {"use_rotations": True, "angular_velocity_mode": "RAND", "angular_velocity_factor": 1}
    looks = {"render_type": "OBJECT", "instance_object": bead, "particle_size": 0.8}
    particles(emitter, type="EMITTER", count=12, size_random=0.6, **motion, **spin, **looks)
    for frame in range(1, 6):
        stage.frame_set(frame)
    assert_looks_alike(stage)


@pytest.mark.parametrize("make", MAKERS)
def test_subsurface_is_diffuse_and_a_volume_is_never_entered(stage, make):
    light_up(stage)
    material = build.diffuse((0.8, 0.5, 0.3))
    make(material).show_instancer_for_render = make is not particle_hair
    expected = render.runs("SEIDEL", 64, max_depth=3)
    wax = build.add_node(material, "SubsurfaceScattering", Color=(0.8, 0.5, 0.3))
    ink = build.add_node(material, "VolumeAbsorption", Density=50)
    output = material.node_tree.nodes["Output"]
    build.set_inputs(output, Surface=wax.outputs[0], Volume=ink.outputs[0])
    assert_same_picture(render.runs("SEIDEL", 64, max_depth=3), expected)


@pytest.mark.parametrize("make", [hair_curves, point_cloud])
def test_a_real_lens_focuses_on_them(stage, make):
    obj = make(build.emission())
    obj.scale, obj.location = (0.1,) * 3, (0.03, 0, 0.03)
    camera = build.camera((0, -2, 0.06), (0, 0, 0.06)).data
    camera.dof.focus_distance = 20
    camera.seidel.lens_preset, camera.seidel.model = "DOUBLE_GAUSS_50", "LENS"
    assert bpy.ops.seidel.autofocus() == {"FINISHED"}
    assert camera.dof.focus_distance == pytest.approx(2, abs=0.15)
    assert render.render(samples=4)[..., :3].max() > 0.1


def test_the_viewport_keeps_hair_until_its_shape_is_changed(stage):
    for make in MAKERS:
        make(build.diffuse())
    exporter, builder = SceneExporter(), SceneBuilder(interactive=True)

    def update():
        description = exporter.update(bpy.context.evaluated_depsgraph_get(), None)
        builder.build(description)
        return description, builder.bvh_builder.trees_built

    first, trees = update()
    stage.objects["Hair"].location.x = 1
    assert update()[1] == trees
    stage.objects["Hair"].location.x = 0
    stage.cycles_curves.shape = "THICK"
    changed, more_trees = update()
    assert more_trees == trees + 2
    assert scene_digest(pickle.loads(pickle.dumps(first))) == scene_digest(first)
    assert scene_digest(changed) != scene_digest(first)


@pytest.mark.parametrize("children", [{}, CHILDREN], ids=["parents", "children"])
def test_hair_whose_modifier_is_off_is_not_drawn(stage, children):
    modifier = particle_hair(build.emission(), **children).modifiers[0]
    exporter = SceneExporter()

    def strands_in_viewport():
        objects = exporter.update(bpy.context.evaluated_depsgraph_get(), None).objects
        return sum(each.mesh.face_count for each in objects if each.mesh.radii is not None)

    assert strands_in_viewport() == (40 if children else 30)
    modifier.show_viewport = modifier.show_render = False
    assert strands_in_viewport() == 0
    assert_looks_alike(stage)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="this Blender cannot read the file")
def test_an_artist_s_groom(shared):
    scene = build.open_scene(shared / "scenes" / "hair.blend", (64, 64))
    scene.render.use_simplify, scene.render.simplify_child_particles_render = True, 0.1
    pictures = [render.render(engine, 16) for engine in ("CYCLES", "SEIDEL")]
    assert np.ptp(pictures[0][..., 0]) > 0.05  # The hair is in sight.
    assert render.block_difference(*pictures) < 0.01
    assert unsupported.in_scene(scene) == []
