"""Materials that displace a surface, and that show where it is without noise."""

from node_rig import LIFT, both_engines, showing

from studio import build


def noise_of(material, coordinates):
    vector = build.add_node(material, "TexCoord").outputs[coordinates]
    return build.add_node(material, "TexNoise", Vector=vector, Scale=2.5, Detail=0).outputs[0]


def displace(material, method="DISPLACEMENT", kind="Displacement", **inputs):
    material.displacement_method = method
    node = build.add_node(material, kind, **inputs)
    build.set_inputs(material.node_tree.nodes["Output"], Displacement=node.outputs[0])
    return node


def showing_geometry():
    """A material, and a function that makes it emit a socket, or an input node's named output."""
    material = showing("NewGeometry")
    nodes = material.node_tree.nodes
    outputs = {**build.add_node(material, "TexCoord").outputs, **nodes["Shown"].outputs}

    def show(output):
        material.node_tree.links.new(outputs.get(output, output), nodes["Lift"].inputs[0])

    return material, show


def share_that_differs(tolerance):
    """Of the pixels in which Cycles sees a surface."""
    ours, theirs = both_engines()
    covered = (theirs > -LIFT).all(axis=2).sum()
    assert covered > 200
    return (abs(ours - theirs) > tolerance).any(axis=2).sum() / covered
