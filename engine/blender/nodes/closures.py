"""What a shader socket carries: a weighted sum of closures whose inputs are expressions."""

from typing import NamedTuple

from ...kernels.kinds import ClosureKind
from ...scene.materials.expressions import ONE, Expression, Operand, expression


class SymbolicClosure(NamedTuple):
    """One shader node's inputs, which the kernels evaluate at each point into a `Closure`."""

    kind: ClosureKind
    fields: tuple[tuple[str, Expression], ...]  # By the names of `Closure`'s fields.


class Mixture(dict[SymbolicClosure, Expression]):
    """The weight of each closure."""

    @staticmethod
    def of(kind: ClosureKind, **fields: Operand) -> "Mixture":
        """A single closure, at full weight."""
        inputs = tuple((name, expression(value)) for name, value in fields.items())
        return Mixture({SymbolicClosure(kind, inputs): ONE})

    def scaled(self, factor: Expression) -> "Mixture":
        return Mixture({closure: weight * factor for closure, weight in self.items()})

    def __add__(self, other: "Mixture") -> "Mixture":
        both = {closure: self[closure] + other[closure] for closure in other if closure in self}
        return Mixture({**self, **other, **both})
