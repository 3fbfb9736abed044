"""Node trees in a real Blender become the descriptions that they should, with honest remarks."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender import memory
from seidel.engine.blender.nodes import MaterialExporter
from seidel.engine.blender.nodes.table import NODES
from seidel.engine.errors import SeidelError
from seidel.engine.kernels.kinds import ClosureKind
from seidel.engine.kernels.nodes.instruction_set import Op
from seidel.engine.scene.materials.tables import build_shading
from studio import build

pytestmark = pytest.mark.usefixtures("scene")


def export(material):
    exporter = MaterialExporter()
    index = exporter.index_of(material)
    return exporter.descriptions[index], " ".join(exporter.remarks[index])


def tables(material):
    return build_shading([export(material)[0]])[0]


def feed(material, **inputs):
    build.set_inputs(material.node_tree.nodes["Shader"], **inputs)


def textured(image, **settings):
    material = build.diffuse()
    node = build.add_node(material, "TexImage")
    node.image = image
    for name, value in settings.items():
        setattr(node, name, value)
    feed(material, Color=node.outputs["Color"])
    return material


def tiles_of(description):
    return next(each.data.tiles for each in description.expressions if each.op == Op.IMAGE)


def enum_settings(node):
    """One change at a time to each of the node's own menus and checkboxes."""
    yield None, None
    for name, prop in node.bl_rna.properties.items():
        if name not in bpy.types.ShaderNode.bl_rna.properties and not prop.is_readonly:
            if prop.type == "BOOLEAN":
                yield name, not getattr(node, name)
            elif prop.type == "ENUM":
                yield from ((name, item.identifier) for item in prop.enum_items)


def test_every_node_of_this_blender_is_translated_or_named():
    material = build.diffuse()
    tree = material.node_tree
    surface = tree.nodes["Output"].inputs["Surface"]
    kinds = [name for name in dir(bpy.types) if name.startswith("ShaderNode")]
    tried = set()
    for kind in sorted(
        {*kinds, *NODES} - {"ShaderNodeTree", "ShaderNodeCustomGroup", "ShaderNode"}
    ):
        try:
            node = tree.nodes.new(kind)
        except RuntimeError:
            continue
        name = kind.removeprefix("ShaderNode")
        tried.add(name)
        for setting, value in enum_settings(node):
            try:
                setting and setattr(node, setting, value)
            except TypeError:  # An item that this editor does not offer.
                continue
            for output in node.outputs:
                if output.enabled and output.type in ("VALUE", "RGBA", "VECTOR", "SHADER"):
                    tree.links.new(output, surface)
                    description, remarks = export(material)
                    build_shading([description])
                    assert "cannot do" not in remarks
                    ways = f'"{node.name}" is not supported', f'"{node.name}" is EEVEE'
                    assert name in NODES or any(way in remarks for way in ways)
        tree.nodes.remove(node)
    assert len(tried & set(NODES)) > 70


def test_untextured_materials_run_no_program_even_with_constant_nodes():
    material = build.material("BsdfPrincipled")
    warm = build.add_node(material, "Blackbody", Temperature=3000).outputs[0]
    feed(material, Base_Color=build.add_node(material, "Invert", Color=warm).outputs[0])
    assert len(tables(material).instructions) == 0


def test_a_branch_that_cannot_show_is_not_even_read():
    material = textured(None)
    nodes = material.node_tree.nodes
    mix = build.add_node(material, "MixShader")
    mix.inputs[0].default_value = 1
    material.node_tree.links.new(nodes["Shader"].outputs[0], mix.inputs[1])
    material.node_tree.links.new(build.add_node(material, "BsdfGlass").outputs[0], mix.inputs[2])
    build.set_inputs(nodes["Output"], Surface=mix.outputs[0])
    description, remarks = export(material)
    assert ([kind for kind, _ in description.closures], remarks) == ([ClosureKind.GLASS], "")


def test_a_chain_of_hundreds_of_nodes_exports():
    material = build.diffuse()
    tree = material.node_tree
    value = build.add_node(material, "Value").outputs[0]
    value.default_value = 0
    for _ in range(400):
        node = tree.nodes.new("ShaderNodeMath")
        tree.links.new(value, node.inputs[0])
        value = node.outputs[0]
    feed(material, Color=value)
    assert list(tables(material).closures["color"][0]) == [200] * 3


def test_groups_that_multiply_out_of_all_bounds_are_refused():
    inner = None
    for level in range(20):
        group = bpy.data.node_groups.new(f"Level {level}", "ShaderNodeTree")
        group.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketFloat")
        add = group.nodes.new("ShaderNodeMath")
        group.links.new(add.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
        for socket in add.inputs[:2] if inner else ():
            use = group.nodes.new("ShaderNodeGroup")
            use.node_tree = inner
            group.links.new(use.outputs[0], socket)
        inner = group
    material = build.diffuse()
    use = build.add_node(material, "Group")
    use.node_tree = inner
    feed(material, Color=use.outputs[0])
    with pytest.raises(SeidelError, match=f'"{material.name}" is too large'):
        export(material)


def test_a_loop_of_links_ends():
    material = build.diffuse()
    first = build.add_node(material, "Invert")
    second = build.add_node(material, "Invert", Color=first.outputs[0])
    build.set_inputs(first, Color=second.outputs[0])
    feed(material, Color=second.outputs[0])
    assert len(tables(material).closures) == 1
    assert "link as invalid" in export(material)[1]


@pytest.mark.parametrize("is_muted", [False, True])
def test_an_invalid_link_is_left_out_and_named_unless_it_is_muted(is_muted):
    material = build.diffuse((0.25, 0.5, 0.75))
    glass = build.add_node(material, "BsdfGlass")
    feed(material, Color=glass.outputs[0])
    (link,) = glass.outputs[0].links
    assert not link.is_valid
    link.is_muted = is_muted
    assert list(tables(material).closures["color"][0]) == [0.25, 0.5, 0.75]
    assert (f'"{glass.name}" is not supported' in export(material)[1]) != is_muted


def test_dispersion_settings_reach_the_shader():
    material = build.glass()
    assert not tables(material).materials["is_dispersive"][0]
    material.seidel.abbe_number, material.seidel.medium = 30, "SF11"
    shading = tables(material)
    assert shading.closures[["abbe_number", "medium"]].item() == (30, 7)
    assert shading.materials["is_dispersive"][0]


@pytest.mark.parametrize(
    ("dispersion", "own_setting", "abbe_number"),
    [(0.5, 0, 40), (0, 0, 0), (-1, 0, 0), (0.5, 30, 30)],
)
def test_the_gltf_importers_dispersion_is_read(dispersion, own_setting, abbe_number):
    group = bpy.data.node_groups.new("glTF Material Output.001", "ShaderNodeTree")
    group.interface.new_socket("Dispersion", socket_type="NodeSocketFloat")
    material = build.material("BsdfPrincipled", Transmission_Weight=1)
    material.seidel.abbe_number = own_setting
    loose = build.add_node(material, "Group")
    loose.node_tree = group
    build.set_inputs(loose, Dispersion=dispersion)
    assert tables(material).closures["abbe_number"].item() == abbe_number


def test_a_volume_alone_is_transparent_and_absorbs():
    material = build.diffuse()
    material.node_tree.links.clear()
    volume = build.add_node(material, "VolumeAbsorption", Color=(1, 0.5, 0), Density=4)
    build.set_inputs(material.node_tree.nodes["Output"], Volume=volume.outputs[0])
    (record,) = tables(material).materials
    assert record["may_be_transparent"]
    assert list(record["absorption"]) == [0, 2, 4]


def test_missing_images_are_named(tmp_path):
    assert export(build.material("BsdfPrincipled", Subsurface_Weight=1))[1] == ""
    image = bpy.data.images.new("Wood", 1, 1)
    image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
    assert export(textured(image))[1] == 'the image "Wood" is missing'


@pytest.mark.parametrize(("color", "channels"), [((0.2, 0.4, 0.6, 1), 4), ((0.4, 0.4, 0.4, 1), 1)])
def test_eight_bit_images_stay_eight_bit(color, channels):
    image = bpy.data.images.new("Paint", 4, 2)
    image.pixels = color * 8
    (tile,) = tiles_of(export(textured(image))[0])
    assert (tile.pixels.dtype, tile.pixels.shape) == (np.uint8, (2, 4, channels))
    assert tile.pixels[0, 0, 0] == round(color[0] * 255)


def test_an_image_too_large_for_memory_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10_000)
    with pytest.raises(SeidelError, match='GB for the image "Atlas"'):
        export(textured(bpy.data.images.new("Atlas", 64, 32)))


def test_only_what_changed_is_exported_again():
    image = build.image(np.full((2, 2, 3), 0.25))
    materials, exporter = [textured(image), build.diffuse()], MaterialExporter()

    def after(changed):
        exporter.forget(changed)
        return [exporter.descriptions[i] for i in [exporter.index_of(m) for m in materials]]

    first = after(None)
    feed(materials[0], Roughness=0.5)
    edited = after(materials[0])
    assert edited[0] is not first[0] and edited[1] is first[1]
    assert tiles_of(edited[0]) == tiles_of(first[0])
    assert after(None) == edited

    image.pixels[0] = 1
    painted = after(image)
    assert tiles_of(painted[0])[0].pixels[0, 0, 0] == 1 and painted[1] is first[1]


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="Scene Time came to shaders in Blender 5.2")
def test_a_material_that_reads_the_time_follows_it(scene):
    material, exporter = build.diffuse(), MaterialExporter()
    feed(
        material, Color=material.node_tree.nodes.new("GeometryNodeInputSceneTime").outputs["Frame"]
    )
    for frame in (3, 7):
        scene.frame_set(frame)
        exporter.set_time(scene)
        index = exporter.index_of(material)
        assert build_shading(exporter.descriptions)[0].closures["color"][index, 0] == frame


def test_a_lamp_takes_its_colour_from_its_nodes():
    light = build.light("POINT", 10, (0, 0, 1)).data
    exporter = MaterialExporter()
    assert exporter.lamp(light).tint == (1, 1, 1)
    emission = build.node_tree(light).nodes["Emission"]
    build.set_inputs(emission, Color=(1, 0.5, 0), Strength=4)
    exporter.forget(light)
    assert exporter.lamp(light)[:2] == ((4, 2, 0), None)
    build.set_inputs(emission, Color=build.add_node(light, "TexNoise").outputs["Color"])
    exporter.forget(light)
    nodes = exporter.lamp(light).nodes
    assert nodes is not None and not exporter.lamp(light).remarks
    exporter.forget(light)
    assert exporter.lamp(light).nodes is nodes
