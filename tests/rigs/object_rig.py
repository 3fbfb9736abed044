"""Instances, Geometry Nodes, particles and hair, in a line each."""

import bpy
import numpy as np

from studio import build


def move_to_new_collection(*objects, linked=True):
    collection = bpy.data.collections.new("Group")
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    if linked:
        bpy.context.scene.collection.children.link(collection)
    return collection


def instance_of(collection, at, scale=1.0):
    empty = build.place(None, at, scale)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    return empty


def geometry_nodes(obj, *steps):
    """Chain `(kind, inputs)` nodes; an input given as a string is fed by a new such node."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    geometry = tree.nodes.new("NodeGroupInput").outputs[0]
    for kind, inputs in steps:
        node = tree.nodes.new(f"GeometryNode{kind}")
        tree.links.new(geometry, node.inputs[0])
        for name, value in inputs.items():
            if isinstance(value, str):
                outputs = tree.nodes.new(f"GeometryNode{value}").outputs
                value = next(output for output in outputs if output.type == "GEOMETRY")
            build.set_inputs(node, **{name: value})
        geometry = node.outputs[0]
    tree.links.new(geometry, tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def particles(emitter, **settings):
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    for name, value in {"type": "HAIR", **settings}.items():
        setattr(emitter.particle_systems[0].settings, name, value)


def animate(obj, path, before, after):
    for frame, value in ((0, before), (2, after)):
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)


def hair_curves(material, count=24, radius=0.04, points=4):
    """A tuft of tapering strands, about two units wide and one high."""
    rng, along = np.random.default_rng(0), np.linspace(0, 1, points)[:, None]
    roots, bends = rng.uniform(-1, 1, (2, count, 1, 3)) * (1, 0.6, 0)
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([points] * count)
    positions = roots + along * (0, 0, 1.2) + along**2 * bends * 0.6
    curves.attributes["position"].data.foreach_set("vector", positions.ravel())
    radii = np.tile(radius * (1.3 - along.ravel()), count)
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    curves.materials.append(material)
    return build.place(curves)


def particle_hair(material, **settings):
    emitter = build.place(build.plane(material, 2), (0, 0, 0.05), 0.9, (0, 0, 0.3))
    particles(emitter, **{"count": 30, "hair_length": 1.2, "radius_scale": 0.12} | settings)
    return emitter


def point_cloud(material):
    grid = build.place(build.plane(material, 3), (0, 0, 0.7), 1.2, (0.4, 0, 0))
    geometry_nodes(grid, ("MeshToPoints", {"Radius": 0.2}), ("SetMaterial", {"Material": material}))
    return grid
