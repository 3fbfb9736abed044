"""Every setting that Cycles reads is honoured, or only says how it samples, or gets a note."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fog_rig import fill

bpy = pytest.importorskip("bpy")
import addon_utils
from voxel_rig import volume_cube

from seidel.engine.blender import unsupported
from seidel.engine.blender.export.cycles_settings.audit import unsorted
from seidel.engine.blender.export.cycles_settings.table import OF_BLENDER, OF_THE_ADD_ON
from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.kernels.film.passes import MAX_LIGHT_GROUPS
from studio import ROOT, SHARED, build, render

TABLE = {**OF_THE_ADD_ON, **OF_BLENDER}


@pytest.fixture
def owners(scene):
    """A little of everything that a setting can depend on, by the first word of a path."""
    scene.render.resolution_x, scene.render.resolution_y = 24, 16
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=(0.2, 0.3, 0.4))
    paint = build.material("BsdfPrincipled", Alpha=0.7, Transmission_Weight=0.5, Roughness=0)
    texture = build.add_node(paint, "TexImage")
    texture.image = build.image(np.full((2, 256, 3), 0.5))
    bump = build.add_node(paint, "Bump", Height=build.add_node(paint, "TexNoise").outputs[0])
    build.set_inputs(paint.node_tree.nodes["Shader"], Base_Color=texture.outputs[0])
    build.set_inputs(paint.node_tree.nodes["Shader"], Normal=bump.outputs[0])
    ball = build.place(build.sphere(paint, 2), (0, 0, 1))
    build.place(build.plane(build.diffuse()), scale=2).name = "Floor"
    lamp = build.light("AREA", 100, (1, -1, 4))
    screen = next(screen for screen in bpy.data.screens if screen.name == "Layout")
    space = next(area.spaces[0] for area in screen.areas if area.type == "VIEW_3D")
    return SimpleNamespace(
        scene=scene,
        view_layer=bpy.context.view_layer,
        world=scene.world,
        object=ball,
        mesh=ball.data,
        material=paint,
        light=lamp.data,
        light_object=lamp,
        camera=build.camera((0, -6, 3), (0, 0, 0.5)).data,
        subdivision_modifier=ball.modifiers.new("Subdivision", "SUBSURF"),
        shading=space.shading,
        space=space,
    )


def holder_of(owners, path):
    kind, _, member = path.partition(".")
    return getattr(getattr(owners, kind), member, None) if member else getattr(owners, kind)


def assign(owners, target, value):
    path, _, name = target.rpartition(".")
    holder = holder_of(owners, path)
    if not hasattr(holder, name):
        pytest.skip("this Blender has no such setting")
    setattr(holder, name, value)


def picture():
    settings = bpy.context.scene.seidel
    settings.samples, settings.integrator = 2, "PATH"  # Planning photons would take most time.
    bpy.ops.render.render()
    return render.result()


def notes():
    picture()
    return unsupported.in_scene(bpy.context.scene)


def viewport_notes(owners):
    owners.scene.update_tag()  # A panel does this when it sets an add-on's property.
    exporter = SceneExporter()
    exporter.update(bpy.context.evaluated_depsgraph_get(), owners.space)
    return exporter.notes


def move(obj, owners):
    owners.scene.render.use_motion_blur = True
    for frame in 0, 2:
        obj.location.x += frame
        obj.keyframe_insert("location", frame=frame)


@pytest.mark.parametrize("path", OF_THE_ADD_ON)
def test_every_property_of_the_cycles_add_on_is_sorted(owners, path):
    if (holder := holder_of(owners, path)) is None:
        pytest.skip("this Blender has no such group")
    assert [prop.identifier for prop in unsorted(holder, TABLE[path])] == []


def test_the_table_has_every_group_of_the_add_on(owners):
    for kind in "scene", "view_layer", "world", "object", "mesh", "material", "light", "camera":
        members = getattr(owners, kind).bl_rna.properties.keys()
        assert {f"{kind}.{name}" for name in members if name.startswith("cycles")} <= TABLE.keys()


def test_what_cycles_panels_show_of_blenders_own_settings_is_sorted():
    source = Path(sys.modules["cycles"].__file__).with_name("ui.py").read_text("utf-8")
    paths = {
        "rd": ["scene.render"],
        "view_layer": ["view_layer"],
        "ob": ["object"],
        "light": ["light", "world.light_settings"],
        "mat": ["material"],
        "dof": ["camera.dof"],
    }
    not_rendered = re.compile(r"bake|^show_|^hide_select|^hide_surface_pick")
    for variable, groups in paths.items():
        shown = set(re.findall(rf'\.prop\({variable}, "(\w+)"', source))
        assert shown, variable
        shown -= {name for path in groups for name in TABLE[path].names}
        assert [name for name in shown if not not_rendered.search(name)] == []


def test_no_property_is_sorted_twice():
    for group in TABLE.values():
        assert len(group.names) == len(set(group.names))


def test_the_manual_lists_what_the_table_holds():
    page = (ROOT / "docs" / "cycles.md").read_text("utf-8")
    listed = {
        (heading, path, name)
        for heading, body in re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", page, re.MULTILINE)
        for path, names in re.findall(r"^\| `([\w.]+)` \| ([^|]+) \|", body, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", names)
    }
    assert listed == {
        (heading, path, name)
        for path, group in TABLE.items()
        for heading, names in {
            "Honoured": group.honoured,
            "Named when set": " ".join(group.named),
            "Named with something else": " ".join(group.named_with.values()),
            "Without effect on the picture": group.sampling,
        }.items()
        for name in names.split()
    }


def simplify(owners):
    owners.scene.render.use_simplify = True


def cull(owners):
    simplify(owners)
    owners.scene.cycles.use_camera_cull = owners.scene.cycles.use_distance_cull = True


def blur(owners):
    move(owners.object, owners)


def grow_hair(owners):
    owners.object.modifiers.new("Hair", "PARTICLE_SYSTEM")
    settings = owners.object.particle_systems[0].settings
    settings.type, settings.count = "HAIR", 3


def add_fog(owners):
    fill(owners.scene.world, "VolumeScatter", Density=0.01)


def catch_shadows(owners):
    owners.scene.objects["Floor"].is_shadow_catcher = True


def simplify_a_volume(owners):
    simplify(owners)
    volume_cube()


# A value that changes Cycles' picture, and what else the scene needs for that.
IGNORED = {
    "scene.cycles.max_bounces": (2, None),
    "scene.cycles.diffuse_bounces": (1, None),
    "scene.cycles.glossy_bounces": (1, None),
    "scene.cycles.transmission_bounces": (1, None),
    "scene.cycles.volume_bounces": (2, add_fog),
    "scene.cycles.transparent_max_bounces": (1, None),
    "scene.cycles.sample_clamp_direct": (1, None),
    "scene.cycles.sample_clamp_indirect": (1, None),
    "scene.cycles.blur_glossy": (5, None),
    "scene.cycles.caustics_reflective": (False, None),
    "scene.cycles.caustics_refractive": (False, None),
    "scene.cycles.use_fast_gi": (True, None),
    "scene.cycles.pixel_filter_type": ("BOX", None),
    "scene.cycles.filter_width": (3, None),
    "scene.cycles.use_pixel_jitter": (True, None),
    "scene.cycles.texture_limit_render": ("128", simplify),
    "scene.cycles.texture_resolution_render": (0.5, simplify),
    "object.cycles.use_camera_cull": (True, cull),
    "object.cycles.use_distance_cull": (True, cull),
    "light.cycles.max_bounces": (0, None),
    "light.cycles.use_multiple_importance_sampling": (False, None),
    "light_object.is_shadow_catcher": (False, catch_shadows),
    "world.cycles.max_bounces": (0, None),
    "world.cycles.use_shadows": (False, None),
    "material.cycles.use_bump_map_correction": (False, None),
}
IGNORED_IN_THE_VIEWPORT = {
    "scene.cycles.texture_limit": ("128", simplify),
    "scene.cycles.texture_resolution": (0.5, simplify),
    "scene.render.simplify_volumes": (0.5, simplify_a_volume),
    "shading.cycles.render_pass": ("NORMAL", None),
    "shading.use_scene_lights_render": (False, None),
    "shading.use_scene_world_render": (False, None),
}


def remark(target):
    path, _, name = target.rpartition(".")
    return TABLE[path].named[name].remark


def test_every_named_setting_is_tried():
    named = {f"{path}.{name}" for path, group in TABLE.items() for name in group.named}
    tried = {*IGNORED, *IGNORED_IN_THE_VIEWPORT}
    assert named == tried


@pytest.mark.parametrize("target", IGNORED)
def test_an_ignored_setting_is_named_once_it_matters(owners, target):
    value, make_it_matter = IGNORED[target]
    assign(owners, target, value)
    if make_it_matter:
        assert notes() == []
        make_it_matter(owners)
    assert sum(note.endswith(remark(target)) for note in notes()) == 1


@pytest.mark.parametrize("target", IGNORED_IN_THE_VIEWPORT)
def test_a_setting_of_the_viewport_is_named_there_alone(owners, target):
    value, make_it_matter = IGNORED_IN_THE_VIEWPORT[target]
    if make_it_matter:
        make_it_matter(owners)
    assert viewport_notes(owners) == []
    assign(owners, target, value)
    assert viewport_notes(owners) == [remark(target)]
    assert notes() == []


def test_the_viewport_names_the_scenes_settings_too(owners):
    owners.light.cycles.max_bounces = 0
    assert viewport_notes(owners) == [f'Object "Area": {remark("light.cycles.max_bounces")}']


def test_settings_that_cannot_change_this_picture_get_no_note(owners):
    owners.object.data.materials[0] = build.diffuse()
    cycles = owners.scene.cycles
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.glossy_bounces = cycles.transmission_bounces = cycles.transparent_max_bounces = 0
    cycles.max_bounces, cycles.sample_clamp_indirect, cycles.blur_glossy = 32, 0, 5
    cycles.diffuse_bounces, owners.scene.seidel.max_depth = 2, 3
    cycles.filter_width = owners.scene.seidel.filter_width = 2
    cycles.samples, cycles.use_light_tree, cycles.texture_limit_render = 7, False, "128"
    owners.light.cycles.use_multiple_importance_sampling = False
    owners.object.data.materials[0].cycles.use_bump_map_correction = False
    simplify(owners)
    assert notes() == []


def test_an_instancers_setting_is_named_for_what_it_shows(owners):
    collection = bpy.data.collections.new("Group")
    collection.objects.link(bpy.data.objects.new("Pebble", owners.mesh))
    empty = build.place(None)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    empty.cycles.use_camera_cull = True
    cull(owners)
    assert notes() == [f'Object "Pebble": {remark("object.cycles.use_camera_cull")}']


NEW_PROPERTIES = {
    "switch": (lambda: bpy.props.BoolProperty(name="Novel", default=True), False),
    "number": (lambda: bpy.props.FloatProperty(name="Novel", default=0.1), 2),
    "vector": (lambda: bpy.props.FloatVectorProperty(name="Novel"), (0, 1, 0)),
    "text": (lambda: bpy.props.StringProperty(name="Novel"), "a"),
    "menu": (
        lambda: bpy.props.EnumProperty(name="Novel", items=[(x, x, "") for x in "AB"]),
        "B",
    ),
}


@pytest.mark.parametrize(
    ("path", "kind"),
    [(path, "switch") for path in OF_THE_ADD_ON if path != "shading.cycles"]
    + [("scene.cycles", kind) for kind in NEW_PROPERTIES if kind != "switch"],
)
def test_a_property_of_a_newer_blender_is_named_when_it_is_set(owners, path, kind):
    if (holder := holder_of(owners, path)) is None:
        pytest.skip("this Blender has no such group")
    declare, value = NEW_PROPERTIES[kind]
    type(holder).novel = declare()
    try:
        holder.novel = holder.novel
        assert notes() == []
        holder.novel = value
        (note,) = notes()
    finally:
        del type(holder).novel
    assert '"Novel"' in note


def test_missing_passes_and_light_groups_beyond_the_limit_are_named(owners):
    layer = owners.view_layer
    for name in *(f"Group{number}" for number in range(MAX_LIGHT_GROUPS)), "Key":
        layer.lightgroups.add(name=name)
    layer.aovs.add().name = "Combined"
    switches = [
        (holder, name)
        for holder, path in ((layer, "view_layer"), (layer.cycles, "view_layer.cycles"))
        for name in TABLE[path].named_with["missing passes"].split()
        if re.match("use_pass|pass_render|denoising_store", name) and hasattr(holder, name)
    ]
    for holder, name in switches:
        setattr(holder, name, True)
    (note,) = notes()
    labels = [holder.bl_rna.properties[name].name for holder, name in switches]
    assert [label for label in ("Key", "AOV Combined", *labels) if label not in note] == []


def velocity(owners):
    owners.scene.objects["Floor"].data.attributes.new("velocity", "FLOAT_VECTOR", "FACE")


@pytest.mark.parametrize(
    ("arrange", "words"),
    [
        (velocity, '"Floor": motion blur needs the "velocity"'),
    ],
)
def test_what_motion_blur_leaves_out_is_named_while_it_is_on(owners, arrange, words):
    arrange(owners)
    owners.scene.render.use_motion_blur = False
    assert notes() == []
    owners.scene.render.use_motion_blur = True
    (note,) = notes()
    assert words in note


def test_a_custom_camera_is_refused_by_name(owners):
    if "CUSTOM" not in owners.camera.bl_rna.properties["type"].enum_items:
        pytest.skip("this Blender has no custom cameras")
    owners.camera.type = "CUSTOM"
    with pytest.raises(RuntimeError, match="Camera 'Camera'"):
        picture()


def test_blenders_own_settings_are_named_without_the_cycles_add_on(owners):
    owners.object.is_shadow_catcher = True
    owners.light_object.is_shadow_catcher = False
    owners.scene.cycles.use_fast_gi = True
    addon_utils.disable("cycles")
    try:
        assert notes() == [f'Object "Area": {remark("light_object.is_shadow_catcher")}']
    finally:
        addon_utils.enable("cycles")


@pytest.mark.parametrize("path", sorted(SHARED.glob("blends/*.blend")), ids=lambda path: path.stem)
def test_files_with_ordinary_settings_get_no_note_about_them(path):
    if path.stem == "gltf_dispersion" and bpy.app.version < (4, 5):
        pytest.skip("this Blender cannot read files saved by Blender 5")
    build.open_scene(path, (8, 8)).render.use_compositing = False
    assert [note for note in notes() if "Cycles" in note] == []


def transparent_glass(owners):
    owners.scene.render.film_transparent = True


def see_through_glass(owners):
    transparent_glass(owners)
    owners.scene.cycles.film_transparent_glass = True
    build.set_inputs(owners.material.node_tree.nodes["Shader"], Roughness=0.3)


def pan(owners):
    move(owners.scene.camera, owners)


def defocus(owners):
    owners.camera.dof.use_dof, owners.camera.dof.aperture_fstop = True, 0.1
    owners.camera.dof.focus_distance, owners.camera.dof.aperture_blades = 2, 3


def spot(owners):
    owners.light.type = "SPOT"
    owners.light = owners.light_object.data
    owners.light.shadow_soft_size = 0.5


def low_poly(owners):
    owners.object.modifiers.clear()
    owners.camera.lens = 120
    owners.object.data.materials[0] = build.diffuse()


HONOURED = {
    "scene.cycles.film_exposure": (2, None),
    "scene.cycles.film_transparent_glass": (True, transparent_glass),
    "scene.cycles.film_transparent_roughness": (0.9, see_through_glass),
    "scene.render.film_transparent": (True, None),
    "scene.render.pixel_aspect_x": (2, None),
    "scene.cycles.rolling_shutter_type": ("TOP", blur),
    "scene.render.use_motion_blur": (False, blur),
    "scene.render.motion_blur_shutter": (1, blur),
    "scene.render.motion_blur_position": ("START", blur),
    "scene.render.simplify_subdivision_render": (0, simplify),
    "view_layer.use_sky": (False, None),
    "view_layer.use_solid": (False, None),
    "view_layer.use_strand": (False, grow_hair),
    "scene.cycles_curves.shape": ("THICK", grow_hair),
    "view_layer.use_motion_blur": (False, blur),
    "object.cycles.use_motion_blur": (False, blur),
    "object.is_holdout": (True, None),
    "object.is_shadow_catcher": (True, None),
    "object.shadow_terminator_geometry_offset": (0, low_poly),
    "object.shadow_terminator_shading_offset": (0.5, low_poly),
    **{
        f"object.visible_{ray}": (False, None)
        for ray in ("camera", "diffuse", "transmission", "shadow")
    },
    **{
        f"world.cycles_visibility.{ray}": (False, None)
        for ray in ("camera", "diffuse", "glossy", "transmission")
    },
    "light.cycles.is_portal": (True, None),
    "light.use_shadow": (False, None),
    "light.exposure": (1, None),
    "light.normalize": (False, None),
    "light.use_temperature": (True, None),
    "light.spread": (1, None),
    "light.spot_blend": (1, spot),
    "light.use_soft_falloff": (False, spot),
    "material.use_transparent_shadow": (False, None),
    "camera.shift_y": (0.1, None),
    "camera.clip_start": (6, None),
    "camera.clip_end": (6, None),
    "camera.dof.aperture_ratio": (2, defocus),
    "camera.dof.aperture_rotation": (1, defocus),
}


@pytest.mark.parametrize("target", HONOURED)
def test_an_honoured_setting_changes_the_picture(owners, target):
    path, _, name = target.rpartition(".")
    assert name in TABLE[path].honoured.split()
    value, make_it_matter = HONOURED[target]
    if make_it_matter:
        make_it_matter(owners)
    before = picture()
    assert np.array_equal(picture(), before)
    assign(owners, target, value)
    assert not np.array_equal(picture(), before)


def test_a_camera_whose_own_motion_blur_is_off_stays_still(owners):
    pan(owners)
    owners.scene.camera.cycles.use_motion_blur = False
    frozen = picture()
    owners.scene.render.use_motion_blur = False
    assert picture() == pytest.approx(frozen, abs=1e-4)
