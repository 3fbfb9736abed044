"""The table of supported nodes. To add a node, write one function under `@translates`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ...kernels.kinds import ClosureKind
from ...scene.materials.expressions import Expression

if TYPE_CHECKING:
    from .tree import Node


class Closure(NamedTuple):
    """One shader node. A volume has no kind, and the one field "absorption"."""

    kind: ClosureKind | None
    fields: tuple[tuple[str, Expression], ...]


class Mixture(dict[Closure, Expression]):
    """What a shader socket carries: the weight of each closure."""

    def scaled(self, factor: Expression) -> "Mixture":
        return Mixture({closure: weight * factor for closure, weight in self.items()})

    def __add__(self, other: "Mixture") -> "Mixture":
        both = {closure: self[closure] + other[closure] for closure in other if closure in self}
        return Mixture({**self, **other, **both})


Value = Expression | Mixture
# It gives the output that `node.output` names, or all outputs by their identifiers.
Translate = Callable[["Node"], Value | Mapping[str, Expression]]
Function = TypeVar("Function", bound=Translate)


class Entry(NamedTuple):
    translate: Translate
    approximation: str  # Empty where the node does what it does in Cycles.


NODES: dict[str, Entry] = {}  # By `bl_idname`, less any leading "ShaderNode".


def translates(*kinds: str, approximation: str = "") -> Callable[[Function], Function]:
    """`approximation` completes a sentence about the node, and is shown whenever one is used."""

    def register(translate: Function) -> Function:
        NODES.update(dict.fromkeys(kinds, Entry(translate, approximation)))
        return translate

    return register
