"""Volume and subsurface nodes, side by side with Cycles."""

import math
import pickle

import pytest
from fog_rig import bare_volume, fill

bpy = pytest.importorskip("bpy")
from seidel.engine.blender import unsupported
from seidel.engine.blender.export.cameras import export_camera
from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.kernels.kinds import PixelFilter
from seidel.engine.render.job import RenderJob
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.build import SceneBuilder
from studio import build, render
from studio.noise import assert_agree, mean_colour

HAS_PHASES = bpy.app.version >= (4, 3)
# Before Blender 5, Cycles marches through volumes in steps, which is a little off.
VOLUME_BIAS = 0.005 if bpy.app.version >= (5, 0) else 0.02


@pytest.fixture
def stage():
    scene = build.new_scene((24, 16), world=(0.05, 0.06, 0.08))
    build.place(build.plane(build.diffuse((0.4, 0.4, 0.4))), (0, 0, -1.1), 6)
    build.light("AREA", 150, (1.5, 3, 2), (0, 0, 0), size=1.5)
    build.light("SPOT", 200, (-2, -1, 2.5), (0, 0, 0), spot_size=0.8, shadow_soft_size=0.1)
    build.camera((0, -5, 0.8))
    return scene


def clouds(owner, scale=1.0):
    noise = build.add_node(owner, "TexNoise", Scale=1.5, Detail=0)
    step = build.add_node(owner, "MapRange", Value=noise.outputs[0], From_Min=0.45, From_Max=0.7)
    build.set_inputs(step, To_Max=scale)
    return step.outputs[0]


def assert_matches(samples=256, bias=VOLUME_BIAS, **settings):
    render.assert_matches_cycles(samples, bias=bias, ceiling=0.03, **settings)


@pytest.mark.parametrize(
    ("phase", "inputs"),
    [
        ("HENYEY_GREENSTEIN", {"Anisotropy": 0.6}),
        ("HENYEY_GREENSTEIN", {"Anisotropy": -0.5}),
        ("RAYLEIGH", {}),
        ("DRAINE", {"Anisotropy": 0.4, "Alpha": 5}),
        ("FOURNIER_FORAND", {"IOR": 1.2, "Backscatter": 0.15}),
        *(("MIE", {"Diameter": diameter}) for diameter in (0.05, 0.8, 3, 10)),
    ],
)
def test_each_phase_function(stage, phase, inputs):
    if not HAS_PHASES and phase != "HENYEY_GREENSTEIN":
        pytest.skip("this Blender has one phase function")
    settings = {"phase": phase} if HAS_PHASES else {}
    material, _ = bare_volume("VolumeScatter", settings, Color=(0.9, 0.6, 0.3), **inputs)
    build.place(build.cube(material))
    assert_matches(1024, max_depth=3)  # A sharp forward peak is noisy.


def test_principled_smoke_that_is_textured_and_glows(stage):
    material, node = bare_volume(
        "VolumePrincipled", Color=(0.8, 0.5, 0.2), Absorption_Color=(0.2, 0.1, 0.6), Anisotropy=0.3
    )
    density = clouds(material, 6)
    build.set_inputs(node, Density=density, Emission_Strength=clouds(material, 0.3))
    build.place(build.cube(material), scale=(1.3, 0.8, 1)).rotation_euler.z = 0.5
    assert_matches()


def test_blackbody_fire(stage):
    material, node = bare_volume("VolumePrincipled", Density=0.5, Blackbody_Intensity=0.7)
    build.set_inputs(node, Temperature=clouds(material, 2400), Blackbody_Tint=(1, 1, 0.5))
    build.place(build.sphere(material, 2))
    assert_matches(bias=0.015)  # Cycles' colours are a fit to Planck's law.


@pytest.mark.skipif(not hasattr(bpy.types, "ShaderNodeVolumeCoefficients"), reason="no such node")
def test_coefficients_overlapping_another_volume(stage):
    material, _ = bare_volume(
        "VolumeCoefficients",
        Absorption_Coefficients=(0.1, 0.6, 0.2),
        Scatter_Coefficients=(1.5, 0.5, 0.1),
        Emission_Coefficients=(0, 0.05, 0.1),
    )
    build.place(build.cube(material), (0.4, 0, 0), 0.8)
    other, node = bare_volume()
    build.set_inputs(node, Density=clouds(other, 3))
    build.place(build.sphere(other, 2), (-0.4, 0, 0.2))
    assert_matches()


@pytest.mark.parametrize("is_textured", [False, True])
def test_fog_that_fills_the_world(stage, is_textured):
    node = fill(stage.world, "VolumePrincipled", Density=0.1, Color=(0.8, 0.8, 0.9))
    if is_textured:
        build.set_inputs(node, Density=clouds(stage.world, 0.5))
        place = build.add_node(stage.world, "NewGeometry").outputs["Position"]
        build.set_inputs(stage.world.node_tree.nodes["Noise Texture"], Vector=place)
    build.place(build.cube(build.diffuse()), scale=0.5)
    assert_matches(max_depth=3)


def test_the_camera_in_a_box_of_fog_under_a_sun(stage):
    build.place(build.cube(bare_volume(Density=0.1, Anisotropy=0.4)[0]), scale=(6, 6, 3))
    build.place(build.cube(build.diffuse()), (0, 0, 1), (1, 1, 0.1))
    build.light("SUN", 2, (1, 1, 3), (0, 0, 0))
    assert_matches()


def test_an_emission_shader_fills_a_volume(stage):
    material, node = bare_volume("Emission", Color=(1, 0.4, 0.1))
    build.set_inputs(node, Strength=clouds(material, 2))
    build.place(build.cube(material))
    assert_matches(64)


def test_milky_glass(stage):
    material = build.glass(1.3, roughness=0.6)
    fill(material, "VolumeScatter", Density=1.5)
    build.place(build.sphere(material, 3))
    for lamp in bpy.data.lights:
        lamp.energy = 0
    assert_matches()


def test_fog_with_default_settings(stage):
    material, node = bare_volume("VolumePrincipled", Color=(0.7, 0.7, 0.7))
    build.set_inputs(node, Density=clouds(material, 4))
    build.place(build.cube(material))
    render.assert_defaults_match_cycles(256, bias=VOLUME_BIAS)


def methods():
    node = bpy.types.ShaderNodeBsdfPrincipled
    return node.bl_rna.properties["subsurface_method"].enum_items.keys()


@pytest.mark.parametrize("method", methods())
@pytest.mark.parametrize("anisotropy", [0.0, 0.6])
def test_principled_subsurface(stage, method, anisotropy):
    wax = build.material("BsdfPrincipled", Base_Color=(0.8, 0.5, 0.3), Subsurface_Weight=0.9)
    node = wax.node_tree.nodes["Shader"]
    build.set_inputs(node, Subsurface_Anisotropy=anisotropy)  # Burley hides this socket.
    node.subsurface_method = method
    scale = 0.2 if method == "RANDOM_WALK" and bpy.app.version >= (5, 2) else 1.0
    build.set_inputs(node, Subsurface_Scale=scale, Subsurface_Radius=(1, 0.4, 0.2))
    build.place(build.sphere(wax, 3), (-0.7, 0, 0), (0.7, 0.3, 1))
    build.place(build.cube(wax), (0.8, 0, -0.3), 0.6)
    assert_matches(bias=0.01)


@pytest.mark.parametrize("method", methods())
def test_the_subsurface_node_with_bump_and_one_channel_that_does_not_spread(stage, method):
    wax = build.material(
        "SubsurfaceScattering", Color=(0.3, 0.7, 0.6), Radius=(0, 1, 0.5), Scale=0.5
    )
    node = wax.node_tree.nodes["Shader"]
    node.falloff = method
    bump = build.add_node(wax, "Bump", Height=clouds(wax), Distance=0.2)
    build.set_inputs(node, Normal=bump.outputs[0])
    build.place(build.sphere(wax, 4))
    assert_matches(bias=0.01)


def test_skin_with_default_settings(stage):
    wax = build.material("BsdfPrincipled", Base_Color=(0.8, 0.5, 0.4), Subsurface_Weight=1)
    build.place(build.sphere(wax, 3))
    render.assert_defaults_match_cycles(256, bias=0.01)


@pytest.fixture
def wax_in_smoke(stage):
    material, node = bare_volume("VolumePrincipled", Color=(0.7, 0.7, 0.7))
    build.set_inputs(node, Density=clouds(material, 0.6))
    build.place(build.cube(material), scale=2)
    build.place(build.cube(build.material("BsdfPrincipled", Subsurface_Weight=1)), scale=0.7)
    stage.camera.location, stage.camera.rotation_euler = (0, -5, 0), (math.pi / 2, 0, 0)
    return material, node


def test_a_real_lens_focuses_through_smoke_and_sees_what_a_pinhole_does(stage, wax_in_smoke):
    camera = stage.camera.data
    camera.lens = 50.36
    pinhole = render.runs("SEIDEL", 256)
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "DOUBLE_GAUSS_50"
    camera.dof.aperture_fstop, camera.dof.use_dof, camera.dof.focus_distance = 8, True, 1
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(4.3, abs=0.05)

    def middle(picture):
        return mean_colour(picture[5:-5, 9:-9])

    assert_agree(render.runs("SEIDEL", 256).map(middle), pinhole.map(middle), 0.02, 0.05)


def test_classic_photon_mapping_gives_way_and_says_so(stage, wax_in_smoke):
    expected = render.render(samples=2)
    assert not unsupported.in_scene(stage)
    assert (render.render(samples=2, integrator="PHOTON") == expected).all()
    assert any("Automatic is used" in line for line in unsupported.in_scene(stage))


def test_the_viewport_and_a_worker_render_smoke_and_wax_as_f12_does(stage, wax_in_smoke):
    exporter, builder = SceneExporter(), SceneBuilder(interactive=True)
    bpy.context.view_layer.update()
    camera = export_camera(stage.camera, stage, 24, 16)

    def picture():
        description = exporter.export_still(bpy.context.evaluated_depsgraph_get(), camera)
        built = pickle.loads(pickle.dumps(builder.build(description)))
        settings = RenderSettings(24, 16, samples=64, max_depth=16, pixel_filter=PixelFilter.BOX)
        with RenderJob(built, settings) as job:
            while not job.is_finished:
                job.step()
            return mean_colour(job.read())

    before = picture()
    material, node = wax_in_smoke
    build.set_inputs(node, Density=clouds(material, 8))
    after = picture()
    assert after != pytest.approx(before, rel=0.1)
    assert after == pytest.approx(mean_colour(render.render(samples=64)), rel=0.02)


def test_a_metal_on_the_worlds_surface_changes_nothing_in_its_fog(stage):
    output = stage.world.node_tree.get_output_node("ALL")
    fog = build.add_node(stage.world, "VolumeScatter", Density=0.1)
    pictures = []
    for shader in ("BsdfDiffuse", "BsdfAnisotropic"):
        surface = build.add_node(stage.world, shader, Roughness=0.1)
        build.set_inputs(output, Surface=surface.outputs[0], Volume=fog.outputs[0])
        pictures.append(render.render("SEIDEL", 2, max_depth=4))
    assert pictures[0][..., :3].any()
    assert (pictures[0] == pictures[1]).all()
