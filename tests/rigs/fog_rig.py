"""Volume materials, in Blender and as plain descriptions."""

from plain_scenes import material

from seidel.engine.kernels.kinds import ClosureKind
from seidel.engine.kernels.nodes.instruction_set import PointValue
from seidel.engine.scene.materials.description import MaterialDescription
from seidel.engine.scene.materials.expressions import ZERO, expression, point

POSITION = point(PointValue.POSITION)


def fog(scattering=0.0, absorption=0.0, emission=0.0, g=0.0, surface=None):
    """Each coefficient may be an expression. Without a surface, it is a bare volume."""
    matter = {"color": scattering, "anisotropic": g, "alpha": 0}
    matter["extinction"] = expression(scattering) + absorption
    closures = [(ClosureKind.DRAINE_VOLUME, matter)]
    if expression(emission) is not ZERO:
        closures.append((ClosureKind.EMISSION, {"emission_color": emission}))
    surface = surface or material(ClosureKind.TRANSPARENT, color=1.0)
    return surface.with_volume(MaterialDescription("Fog", closures))


def varied(value):
    """The same value, but as a formula: it is then tracked as a volume that varies."""
    return expression(value) * (POSITION.x > -1e9)


def fill(owner, kind, settings=None, **inputs):
    """Links a volume node to the output of a Blender material or world, and returns the node."""
    from studio import build

    node = build.add_node(owner, kind)
    for name, value in (settings or {}).items():
        setattr(node, name, value)
    build.set_inputs(node, **inputs)
    tree = owner.node_tree
    output = next(each for each in tree.nodes if each.type.startswith("OUTPUT_"))
    tree.links.new(node.outputs[0], output.inputs["Volume"])
    return node


def bare_volume(kind="VolumeScatter", settings=None, **inputs):
    """A Blender material with no surface, and its volume node."""
    from studio import build

    owner = build.material()
    owner.node_tree.links.clear()
    return owner, fill(owner, kind, settings, **inputs)
