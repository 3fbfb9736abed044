"""A tree's AOV Output nodes, as a material of their own that runs only where the camera looks."""

from collections.abc import Iterator
from typing import Any

from ...kernels.kinds import ClosureKind
from ...scene.materials.description import MaterialDescription
from .tree import Node, Scope, Translation, all_nodes

_NODE = "ShaderNodeOutputAOV"


def _has_outputs(tree: Any) -> bool:
    return any(node.bl_idname == _NODE for node in all_nodes([tree]))


def _outputs(translation: Translation, scope: Scope) -> Iterator[Node]:
    for settings in (each for each in scope.tree.nodes if not each.mute):
        if settings.bl_idname == _NODE:
            yield Node(translation, scope, settings)
        elif (group := getattr(settings, "node_tree", None)) and _has_outputs(group):
            inner = Scope(group, Node(translation, scope, settings))
            yield from _outputs(translation, scope.groups.setdefault(settings, inner))


def read_aovs(translation: Translation) -> MaterialDescription | None:
    """None unless the tree feeds one of the view layer's AOVs."""
    if not _has_outputs(translation.owner.node_tree):
        return None
    around, output = translation.surroundings(), translation.output_node()
    kinds = (
        (ClosureKind.COLOR_AOV, around.color_aovs, "Color"),
        (ClosureKind.VALUE_AOV, around.value_aovs, "Value"),
    )
    closures: list[Any] = [
        (kind, {"size": float(names.index(node.settings.aov_name)), "color": node[socket]})
        for node in _outputs(
            translation, output.scope if output else Scope(translation.owner.node_tree)
        )
        for kind, names, socket in kinds
        if node.settings.aov_name in names
    ]
    return MaterialDescription(translation.owner.name, closures) if closures else None
