"""Follows the links of a node tree, through groups, reroutes and muted nodes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import bpy

from ...kernels.kinds import ClosureKind
from ...scene.description import Lamp
from ...scene.materials.expressions import (
    ZERO,
    Expression,
    average,
    dot,
    expression,
    truncate,
)
from ...scene.materials.programs import too_large
from .closures import Mixture
from .color_spaces import WorkingSpace
from .images import ImageLoader
from .surroundings import Surroundings

MAX_SOCKETS = 50_000  # With every use of a group counted.
MAX_RECURSION = 40  # Links followed in one go. Each takes several frames of Python's stack.
# Nodes that only Blender's own `inline_shader_nodes` can resolve.
NEED_INLINING = {
    "GeometryNodeRepeatOutput",
    "NodeEvaluateClosure",
    "NodeSeparateBundle",
    "GeometryNodeMenuSwitch",
    "GeometryNodeIndexSwitch",
}
INVALID_LINK = (
    "is not supported where it is used: Blender marks its link as invalid, so it is left out"
)

Value = Expression | Mixture
# Gives the output that `node.output` names, or all outputs by their identifiers.
Translate = Callable[["Node"], Value | Mapping[str, Expression]]


_EEVEE_NODES = {"ShaderNodeShaderToRGB", "ShaderNodeEeveeSpecular"}
_UNSUPPORTED = "is not supported, and is left out"


class Signal(NamedTuple):
    """What arrives at a socket."""

    value: Value
    type: str  # Of the socket that it comes from.
    is_linked: bool = True  # False for a socket's own value, even one passed into a group.


@dataclass(eq=False)
class Scope:
    """One use of a node tree. A group that is used twice has two scopes."""

    tree: Any
    group: "Node | None" = None  # The node that uses it.
    signals: dict[Any, Signal | None] = field(default_factory=dict)  # By output socket.
    groups: dict[Any, "Scope"] = field(default_factory=dict)

    @cached_property
    def links(self) -> dict[Any, Any]:
        """The link that feeds each input. `socket.links` would search the whole tree."""
        return {
            link.to_socket: link
            for link in self.tree.links
            if not link.is_muted and link.from_socket.enabled
        }


class _TooDeep(Exception):
    """Unwinds the stack in a long chain of nodes. Holds the scope and output to translate first."""


class Translation:
    """The state of one material's, world's or lamp's export."""

    def __init__(
        self,
        owner: Any,
        translators: Mapping[str, Translate],
        space: WorkingSpace,
        images: ImageLoader,
        time: Mapping[str, float],
        surroundings: Surroundings,
    ) -> None:
        self.owner, self.space, self.images, self.time = owner, space, images, time
        self.is_world: bool = owner.id_type == "WORLD"
        self._translators, self._surroundings = translators, surroundings
        self.reads_time = self.reads_surroundings = False
        self.remarks: dict[str, None] = {}  # A set that keeps its order.
        self.suns: dict[Expression, Lamp] = {}  # Each Sky Texture's sun, by the sky's colour.
        self._depth = self._sockets = 0
        self._inlined: Any = None

    def surroundings(self) -> Surroundings:
        """A tree that asks for them is translated again at every export."""
        self.reads_surroundings = True
        return self._surroundings

    def note(self, remark: str) -> None:
        """Tell the user what is approximated or left out."""
        self.remarks[remark] = None

    def output_node(self) -> "Node | None":
        tree = self.owner.node_tree
        if any(node.bl_idname in NEED_INLINING for node in all_nodes([tree])):
            # The inlined tree lives only for as long as this result is held.
            self._inlined = self.owner.inline_shader_nodes()
            if self._inlined.node_tree.get_output_node("CYCLES"):
                tree = self._inlined.node_tree
        output = tree.get_output_node("CYCLES")
        return output and Node(self, Scope(tree), output)

    def read(self, scope: Scope, socket: Any) -> Signal | None:
        """What reaches an input through a link."""
        link = scope.links.get(socket)
        if link is None:
            return None
        if not link.is_valid:  # Such as one that closes a loop. Cycles leaves it out too.
            Node(self, scope, link.from_node).note(INVALID_LINK)
            return None
        source = link.from_socket
        if source not in scope.signals:
            if self._depth == 0:
                self._translate_from_the_top(scope, source)
            elif self._depth > MAX_RECURSION:
                raise _TooDeep(scope, source)
            else:
                self._translate(scope, source)
        return scope.signals[source]

    def _translate_from_the_top(self, scope: Scope, source: Any) -> None:
        pending = [(scope, source)]
        while pending:
            try:
                self._translate(*pending[-1])
                pending.pop()
            except _TooDeep as deeper:
                pending.append(deeper.args)

    def _translate(self, scope: Scope, source: Any) -> None:
        self._sockets += 1
        if self._sockets > MAX_SOCKETS:
            raise too_large(self.owner.name, f"more than {MAX_SOCKETS:,} links")
        self._depth += 1
        try:
            scope.signals[source] = self._signal(Node(self, scope, source.node, source), source)
        finally:
            self._depth -= 1

    def _signal(self, node: "Node", source: Any) -> Signal | None:
        settings, scope = node.settings, node.scope
        if settings.mute:
            through = [link for link in settings.internal_links if link.to_socket == source]
            return self.read(scope, through[0].from_socket) if through else None
        if settings.bl_idname == "NodeReroute":
            return self.read(scope, settings.inputs[0])
        if settings.bl_idname == "NodeGroupInput":
            return scope.group.passed_on(source.identifier) if scope.group else None
        if getattr(settings, "node_tree", None):
            inner = scope.groups.setdefault(settings, Scope(settings.node_tree, node))
            nodes = inner.tree.nodes
            outputs = [n for n in nodes if n.bl_idname == "NodeGroupOutput" and n.is_active_output]
            return Node(self, inner, outputs[0]).passed_on(source.identifier) if outputs else None
        if settings.bl_idname == "NodeImplicitConversion":
            return node.passed_on("Value")
        translate = self._translators.get(settings.bl_idname.removeprefix("ShaderNode"))
        if translate is None:
            is_for_eevee = settings.bl_idname in _EEVEE_NODES
            node.note("is EEVEE's own: Cycles ignores it too" if is_for_eevee else _UNSUPPORTED)
            return None
        result = translate(node)
        if isinstance(result, Expression | Mixture):
            return Signal(result, source.type)
        if source.identifier not in result:
            node.note(f'has no "{source.name}" output here: it gives 0')
        return Signal(result.get(source.identifier, ZERO), source.type)

    def convert(self, signal: Signal, to_type: str) -> Value:
        """Blender's implicit conversions between sockets."""
        value = signal.value
        if isinstance(value, Mixture):
            return value if to_type == "SHADER" else ZERO
        if to_type == "SHADER":
            return Mixture.of(ClosureKind.EMISSION, emission_color=value)
        if to_type in (signal.type, "RGBA", "VECTOR"):
            return value
        if signal.type == "RGBA":
            value = dot(value, self.space.luminance)
        elif signal.type == "VECTOR":
            value = average(value)
        return truncate(value) if to_type == "INT" else value > 0 if to_type == "BOOLEAN" else value


def all_nodes(trees: Iterable[Any]) -> Iterator[Any]:
    """Blender's nodes in some trees and in the groups that they use, each once."""
    seen = set(trees)
    pending = list(seen)
    while pending:
        for node in pending.pop().nodes:
            yield node
            if (group := getattr(node, "node_tree", None)) and group not in seen:
                seen.add(group)
                pending.append(group)


def own_value(socket: Any) -> Expression:
    """The value that is typed into a socket."""
    value = socket.default_value
    return expression(value if socket.type in ("VALUE", "INT", "BOOLEAN") else (*value, 0)[:3])


class Node:
    """A node in one use of its tree. Inputs go by identifier, and are translated when read.

    `settings` is Blender's node, and `output` the identifier of the output that is wanted.
    """

    def __init__(self, translation: Translation, scope: Scope, node: Any, output: Any = None):
        self.translation, self.scope, self.settings = translation, scope, node
        self.output: str = output.identifier if output else ""
        self.inputs: Mapping[str, Any] = {socket.identifier: socket for socket in node.inputs}

    def signal(self, identifier: str) -> Signal | None:
        socket = self.inputs.get(identifier)
        if socket is None:
            return None
        signal = self.translation.read(self.scope, socket)
        if signal and (signal.is_linked or socket.type != "SHADER"):
            value = self.translation.convert(signal, socket.type)
            return Signal(value, socket.type, signal.is_linked)
        if socket.type in ("VALUE", "INT", "BOOLEAN", "VECTOR", "RGBA"):
            return Signal(own_value(socket), socket.type, is_linked=False)
        return None

    def passed_on(self, identifier: str) -> Signal | None:
        """What crosses a group's boundary. There, Blender 5 converts the type of constants only."""
        signal = self.translation.read(self.scope, self.inputs.get(identifier))
        is_driven = signal and isinstance(signal.value, Expression) and not signal.value.is_constant
        return signal if is_driven and bpy.app.version >= (5, 0) else self.signal(identifier)

    def __getitem__(self, identifier: str) -> Expression:
        """Zero for an input that this version of Blender lacks."""
        signal = self.signal(identifier)
        return signal.value if signal and isinstance(signal.value, Expression) else ZERO

    def is_linked(self, identifier: str) -> bool:
        signal = self.signal(identifier)
        return bool(signal and signal.is_linked)

    def linked(self, identifier: str, otherwise: Expression) -> Expression:
        """For inputs such as Normal, that stand for something else while nothing is linked."""
        return self[identifier] if self.is_linked(identifier) else otherwise

    def text(self, identifier: str) -> str:
        """A string input. No shader node makes one, but groups and reroutes pass them on."""
        scope, socket = self.scope, self.inputs[identifier]
        while (link := scope.links.get(socket)) and link.is_valid:
            if link.from_node.bl_idname == "NodeReroute":
                socket = link.from_node.inputs[0]
            elif link.from_node.bl_idname == "NodeGroupInput" and (group := scope.group):
                scope, socket = group.scope, group.inputs[link.from_socket.identifier]
            else:
                self.note(f'cannot follow the link to "{socket.name}", and uses its own text')
                break
        return str(getattr(socket, "default_value", ""))

    def mixture(self, identifier: str) -> Mixture:
        """What reaches a shader input."""
        signal = self.signal(identifier)
        return signal.value if signal and isinstance(signal.value, Mixture) else Mixture()

    def note(self, remark: str) -> None:
        """Tell the user how this node departs from Cycles."""
        self.translation.note(f'the node "{self.settings.name}" {remark}')
