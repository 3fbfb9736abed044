"""An instance takes each property from itself, its source or its instancer, as in Cycles."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from node_rig import LIFT, both_engines, showing

from seidel.engine.blender import unsupported
from studio import build

NAMES = ("color", "everywhere", "outer", "source", "particles", "nodes", "inner nodes", "absent")
READS_NODE_INSTANCES = hasattr(bpy.types.Object, "evaluated_geometry")


def marked(obj):
    """Gives an object a colour, an index and a property that no other has."""
    number = len(bpy.data.objects)
    obj.color, obj.pass_index, obj["everywhere"] = (number / 9, 0.5, 0.2, 0.7), number, number + 0.5
    return obj


def hidden_in_collection(*objects):
    collection = bpy.data.collections.new("Group")
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def by_collection(source):
    group = hidden_in_collection(build.place(None), source)
    for x in (50, 0):
        empty = marked(build.place(None, (x, 0, 0)))
        empty.instance_type, empty.instance_collection = "COLLECTION", group
    return empty


def by_mesh(source, kind):
    parent = marked(build.place(build.plane(None, 1 if kind == "VERTS" else 2)))
    parent.instance_type, parent.show_instancer_for_render, source.parent = kind, False, parent
    return parent


def by_vertices(source):
    return by_mesh(source, "VERTS")


def by_faces(source):
    return by_mesh(source, "FACES")


def by_particles(source):
    hidden_in_collection(source)
    emitter = marked(build.place(build.plane(None)))
    emitter.show_instancer_for_render = False
    for number in range(2):
        system = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system
        settings, system.seed = system.settings, number
        settings.count, settings.frame_end, settings.physics_type = 3, 1, "NO"
        settings.render_type, settings.instance_object = "OBJECT", source
        settings.particle_size, settings["particles"] = 1, number + 1.0
    return emitter


def by_nodes(source, through="object", ids=None, keeps_mesh=False):
    """Scatters the source on four points, and stores a random value on each instance."""
    group = hidden_in_collection(build.place(None), source)
    is_inner = not bpy.data.node_groups
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")

    def add(kind, geometry=None, settings=(), **inputs):
        node = tree.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        for name, value in dict(settings).items():
            setattr(node, name, value)
        if geometry:
            tree.links.new(geometry, node.inputs[0])
        build.set_inputs(node, **inputs)
        return next((each for each in node.outputs if each.type == "GEOMETRY"), None) or node

    def random(data_type, **inputs):
        node = add("FunctionNodeRandomValue", settings={"data_type": data_type}, **inputs)
        return next(each for each in node.outputs if each.enabled)

    if through == "collection":
        shown = add("CollectionInfo", Collection=group)
    else:
        shown = add("ObjectInfo", Object=source, As_Instance=through == "object")
    if through == "geometry":
        scale = (0.7 / len(bpy.data.node_groups),) * 3
        shown = add("Transform", shown, Scale=scale)
    geometry = add("InstanceOnPoints", add("NodeGroupInput"), Instance=shown)
    values = {name: ("FLOAT_VECTOR", random("FLOAT_VECTOR")) for name in ("color", "nodes")}
    if is_inner:
        values["inner nodes"] = "FLOAT", random("FLOAT")
    if ids is not None:
        values["id"] = "INT", random("INT") if ids == "random" else ids
    for name, (data_type, value) in values.items():
        settings = {"domain": "INSTANCE", "data_type": data_type}
        geometry = add("StoreNamedAttribute", geometry, settings, Name=name, Value=value)
    if keeps_mesh:
        geometry = add("JoinGeometry", geometry)
        tree.links.new(add("MeshLine"), geometry.node.inputs[0])
        tree.links.new(add("CurvePrimitiveLine"), geometry.node.inputs[0])
    add("NodeGroupOutput", geometry)
    instancer = marked(build.place(build.plane(None)))
    instancer.data.transform(np.diag([0.4 if is_inner else 1.1] * 3 + [1]).tolist())
    instancer.modifiers.new("Nodes", "NODES").node_group = tree
    return instancer


def by_nodes_as_geometry(source):
    return by_nodes(source, "geometry", ids="random", keeps_mesh=True)


def by_nodes_as_collection(source):
    return by_nodes(source, "collection")


def by_nodes_with_equal_ids(source):
    return by_nodes(source, ids=7)


@pytest.mark.parametrize(
    "levels",
    [
        [by_collection],
        [by_vertices],
        [by_faces],
        [by_particles],
        [by_nodes],
        [by_nodes_as_geometry],
        [by_nodes_as_collection],
        [by_nodes_with_equal_ids],
        [by_collection, by_collection],
        [by_collection, by_nodes],
        [by_nodes, by_collection],
        [by_nodes_as_geometry, by_collection],
        [by_nodes, by_vertices],
        [by_nodes, by_nodes],
        [by_nodes, by_nodes_as_collection],
        [by_nodes_as_geometry, by_nodes_as_geometry],
    ],
    ids=lambda levels: " then ".join(level.__name__ for level in levels),
)
def test_instances_read_what_they_do_in_cycles(scene, levels):
    has_nodes = any("nodes" in level.__name__ for level in levels)
    materials = {
        **{name: showing("ObjectInfo", name) for name in ("Color", "Alpha", "Object Index")},
        "Random": showing("ObjectInfo", "Random"),
        **{name: showing("TexCoord", name, from_instancer=True) for name in ("Generated", "UV")},
        **{
            (kind, name): showing("Attribute", attribute_type=kind, attribute_name=name)
            for kind in ("OBJECT", "INSTANCER")
            for name in NAMES
            if kind == "OBJECT" or READS_NODE_INSTANCES or not has_nodes
        },
    }
    # Each material is a stripe of the source. It slopes, so that no two instances share a plane.
    edges = np.linspace(-0.35, 0.35, len(materials) + 1)
    corners = [(x, y, 0.3 * x + 0.17 * y) for x in edges for y in (-0.35, 0.35)]
    mesh = build.mesh(
        None, corners, [(i, i + 2, i + 3, i + 1) for i in range(0, len(corners) - 2, 2)]
    )
    mesh.materials.clear()
    for polygon, material in zip(mesh.polygons, materials.values(), strict=True):
        mesh.materials.append(material)
        polygon.material_index = polygon.index
    shown = marked(build.place(mesh))
    shown["source"] = 0.25
    for level in levels:
        shown = level(shown)
    shown["outer"] = 0.75
    scene.render.resolution_x, scene.render.resolution_y = 384, 12
    scene.render.pixel_aspect_y = 32
    build.camera((0.0013, 0.037, 9), (0.0013, 0.037, 0), type="ORTHO", ortho_scale=3.6)

    ours, theirs = both_engines()
    is_covered = (theirs > -LIFT).any(axis=-1)
    assert is_covered.sum() > 100
    is_wrong = (abs(ours - theirs) > 1e-3).any(axis=-1)
    # One stripe is 4.5% of the pixels. The engines may disagree where stripes meet.
    assert is_wrong[is_covered].mean() < 0.01, np.hstack([ours[is_wrong], theirs[is_wrong]])[:8]
    assert not [note for note in unsupported.in_scene(scene) if "cannot be read" in note]
