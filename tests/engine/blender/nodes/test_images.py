"""Images of every kind give Cycles' colours, and follow every change made to them."""

from itertools import product

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from node_rig import LIFT, differing, render_pinpoint, row_of, showing

from seidel.engine.blender import unsupported
from seidel.engine.blender.nodes import MaterialExporter, images
from studio import build, render

if hasattr(bpy.utils, "expose_bundled_modules"):
    bpy.utils.expose_bundled_modules()
import OpenImageIO

pytestmark = pytest.mark.usefixtures("scene")
FILES = {"8.png": "uint8", "16.png": "uint16", "16.tif": "uint16", "32.exr": "float"}
ALPHA_MODES = ("STRAIGHT", "PREMUL", "CHANNEL_PACKED", "NONE")
SPACES = ("sRGB", "Linear Rec.709", "Non-Color", "Display P3")
needs_cycles_5_2 = pytest.mark.skipif(
    bpy.app.version < (5, 2), reason="older Cycles does not tell Straight from Premultiplied"
)


def write(path, texels, depth="float", names=None):
    """One row of texels, stored as they are."""
    texels = np.array([texels], np.float32)
    spec = OpenImageIO.ImageSpec(texels.shape[1], 1, texels.shape[2], depth)
    spec.attribute("oiio:UnassociatedAlpha", 1)
    spec.channelnames = names or spec.channelnames
    file = OpenImageIO.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(texels) and file.close()
    return str(path)


def grey(path, level):
    return write(path, [(level, level, level, 1)])


def textured(image, is_alpha_linked=False):
    material = showing("TexImage", image=image, interpolation="Closest")
    if is_alpha_linked:
        nodes, links = material.node_tree.nodes, material.node_tree.links
        nodes["Lift"].operation = "MULTIPLY_ADD"
        nodes["Lift"].inputs[2].default_value = (LIFT,) * 3
        plus_half = build.add_node(material, "Math")
        links.new(nodes["Shown"].outputs["Alpha"], plus_half.inputs[0])
        links.new(plus_half.outputs[0], nodes["Lift"].inputs[1])
    return material


def in_every_mode(folder, name):
    texels = [(0.6, 0.4, 0.2, 0.5), (0.1, 0.3, 0.7, 0.8), (0.5, 0.2, 0.9, 1), (0.3, 0.2, 0.1, 0)]
    path = write(folder / name, texels, FILES[name])
    cases, materials = list(product(SPACES, ALPHA_MODES, (False, True))), []
    for space, alpha_mode, is_alpha_linked in cases:
        image = bpy.data.images.load(path)
        image.colorspace_settings.name, image.alpha_mode = space, alpha_mode
        materials.append(textured(image, is_alpha_linked))
    row_of(materials)
    return cases


@needs_cycles_5_2
@pytest.mark.parametrize("name", FILES)
def test_every_alpha_mode_and_colour_space_matches_cycles(tmp_path, name):
    assert differing(in_every_mode(tmp_path, name), 0.005) == {}


def test_a_translucent_16_bit_png_is_multiplied_by_alpha_before_it_is_decoded(tmp_path):
    image = bpy.data.images.load(write(tmp_path / "a.png", [(0.6, 0.6, 0.6, 0.5)], "uint16"))
    row_of([textured(image)])
    assert shown_colours() == pytest.approx(((0.3 + 0.055) / 1.055) ** 2.4, abs=1e-4)


@needs_cycles_5_2
def test_every_alpha_mode_of_a_generated_image_matches_cycles():
    cases, materials = list(product((False, True), ALPHA_MODES, (False, True))), []
    for is_float, alpha_mode, is_alpha_linked in cases:
        image = bpy.data.images.new("Veil", 1, 1, alpha=True, float_buffer=is_float)
        image.alpha_mode, image.pixels = alpha_mode, (0.6, 0.4, 0.2, 0.5)
        materials.append(textured(image, is_alpha_linked))
    row_of(materials)
    assert differing(cases, 0.005) == {}


@pytest.mark.parametrize("name", FILES)
def test_packing_an_image_changes_nothing(tmp_path, name):
    in_every_mode(tmp_path, name)
    unpacked = render_pinpoint("SEIDEL")
    bpy.ops.file.pack_all()
    (tmp_path / name).unlink()
    assert np.array_equal(render_pinpoint("SEIDEL"), unpacked)


def shown_colours():
    return render_pinpoint("SEIDEL")[1, 1::4, :3] - LIFT


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("layer", ["ViewLayer.Combined", "Paint"])
def test_a_multilayer_exr_shows_its_picture(scene, tmp_path, layer, is_packed):
    names = [*(f"{layer}.{letter}" for letter in "RGBA"), "ViewLayer.Depth.Z"]
    image = bpy.data.images.load(write(tmp_path / "a.exr", [(0.1, 0.2, 0.3, 1, 9)], names=names))
    if is_packed:
        image.pack()
        (tmp_path / "a.exr").unlink()
    row_of([textured(image)])
    assert shown_colours()[0] == pytest.approx((0.1, 0.2, 0.3), abs=1e-5)
    assert unsupported.in_scene(scene) == []


def on_tiles(image, count):
    for index, obj in enumerate(row_of([textured(image)] * count)):
        for corner in obj.data.uv_layers[0].uv:
            corner.vector.x += index


def udim_set(folder):
    for number, level in ((1001, 0.1), (1002, 0.2)):
        grey(folder / f"skin.{number}.exr", level)
    bpy.ops.image.open(filepath=str(folder / "skin.1001.exr"), relative_path=False)
    return next(image for image in bpy.data.images if image.source == "TILED")


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_udim_set_that_was_never_displayed(tmp_path, is_packed):
    image = udim_set(tmp_path)
    if is_packed:
        image.pack()
    on_tiles(image, 2)
    assert shown_colours()[:, 0] == pytest.approx([0.1, 0.2], abs=1e-3)


def test_generated_udim_tiles_match_cycles():
    image = bpy.data.images.new("Skin", 4, 4, tiled=True)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.tile_add(number=1002, color=(0.8, 0.4, 0.2, 1), width=4, height=4)
    on_tiles(image, 2)
    assert differing([1001, 1002], 0.005) == {}


def test_unsaved_painting_on_udim_tiles_counts_on_the_first_and_is_named(scene, tmp_path):
    image = udim_set(tmp_path)
    image.pixels = (0.7, 0.7, 0.7, 1)
    on_tiles(image, 2)
    assert shown_colours()[:, 0] == pytest.approx([0.7, 0.2], abs=1e-3)
    assert "unsaved changes" in unsupported.in_scene(scene)[0]
    assert image.is_dirty


def new_path(image, folder, level):
    image.filepath = grey(folder / f"{level}.exr", level)


def reload(image, folder, level):
    grey(folder / "first.exr", level)
    image.reload()


def paint(image, _folder, level):
    image.pixels = (level, level, level, 1)


def paint_and_pack(image, folder, level):
    paint(image, folder, level)
    image.pack()


def paint_and_save(image, folder, level):
    paint(image, folder, level)
    image.save()


def generate(image, _folder, level):
    image.source, image.use_generated_float = "GENERATED", True
    image.colorspace_settings.name = "Non-Color"
    image.generated_type, image.generated_color = "BLANK", (level, level, level, 1)
    image.generated_width = image.generated_height = 2


def change_alpha_mode(image, folder, level):
    if level == 0.25:
        image.filepath = write(folder / "veil.exr", [(0.5, 0.5, 0.5, 0.5)])
    image.alpha_mode = "STRAIGHT" if level == 0.25 else "PREMUL"


def change_colour_space(image, folder, level):
    if level == 0.25:
        image.filepath = grey(folder / "half.exr", 0.5)
    # Through the sRGB curve, 0.5 is 0.214.
    image.colorspace_settings.name = "sRGB" if level == 0.25 else "Non-Color"


def play_sequence(image, folder, level):
    if level == 0.25:
        grey(folder / "shot_2.exr", 0.5)
        image.filepath, image.source = grey(folder / "shot_1.exr", 0.25), "SEQUENCE"
        bpy.data.materials[0].node_tree.nodes["Shown"].image_user.frame_duration = 2


def levels_over_two_frames(scene, folder, change, is_animation):
    """Calls `change` with 0.25 before the first frame, and with 0.5 before the second."""
    render.configure("SEIDEL", 1, max_depth=1)
    scene.frame_end, scene.render.filepath = 2, str(folder / "frame#")
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_depth = "32"

    def handler(scene, _depsgraph):
        change(scene.frame_current / 4)

    bpy.app.handlers.frame_change_pre.append(handler)
    try:
        for frame in [1] if is_animation else [1, 2]:
            scene.frame_start, scene.frame_end = frame, 2 if is_animation else frame
            bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.frame_change_pre.remove(handler)
    return [render.read_image(folder / f"frame{n}.exr")[1, 1, 0] - LIFT for n in (1, 2)]


@pytest.mark.parametrize("is_animation", [True, False])
@pytest.mark.parametrize("is_persistent", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        new_path,
        reload,
        paint,
        paint_and_pack,
        paint_and_save,
        generate,
        change_alpha_mode,
        change_colour_space,
        play_sequence,
    ],
)
def test_a_changed_image_is_read_again(scene, tmp_path, change, is_persistent, is_animation):
    image = bpy.data.images.load(grey(tmp_path / "first.exr", 0.9))
    row_of([textured(image)])
    scene.render.use_persistent_data = is_persistent
    levels = levels_over_two_frames(
        scene, tmp_path, lambda level: change(image, tmp_path, level), is_animation
    )
    assert levels == pytest.approx(
        [0.214 if change is change_colour_space else 0.25, 0.5], abs=1e-3
    )


@pytest.mark.parametrize("is_persistent", [False, True])
def test_a_mesh_that_a_handler_edits_is_read_again(scene, tmp_path, is_persistent):
    (obj,) = row_of([showing("Attribute", attribute_name="heat")])
    obj.data.attributes.new("heat", "FLOAT", "FACE")
    scene.render.use_persistent_data = is_persistent

    def heat(level):
        obj.data.attributes["heat"].data[0].value = level

    assert levels_over_two_frames(scene, tmp_path, heat, True) == pytest.approx([0.25, 0.5])


def test_an_unchanged_file_is_read_once_for_all_frames(tmp_path, monkeypatch):
    material = textured(bpy.data.images.load(grey(tmp_path / "first.exr", 0.9)))
    exporter = MaterialExporter()
    exporter.index_of(material)
    first = exporter.descriptions
    monkeypatch.delattr(images, "_read")
    exporter.forget()
    exporter.index_of(material)
    assert exporter.descriptions == first
