"""Formulas over the point being shaded: what node trees become before they become programs.

Expressions are built with Python's operators and the functions here. Whatever is constant is
worked out at once, by the kernel that would otherwise run it, and equal expressions are one object.
"""

import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ...kernels.nodes.instruction_set import OPTION_BITS, Op, PointValue

Operand: TypeAlias = "Expression | float | Sequence[float]"


class Expression:
    """An instruction and its inputs, or a constant if `op` is None. Never changed once made."""

    __slots__ = ("__weakref__", "data", "depth", "inputs", "mode", "op")

    def __init__(
        self, op: Op | None, inputs: tuple["Expression", ...], mode: int, data: Any
    ) -> None:
        self.op, self.inputs, self.mode = op, inputs, mode
        self.data = data  # A constant's lanes, a table's bytes, an attribute key or a `Lookup`.
        self.depth: int = 1 + max((each.depth for each in inputs), default=0)

    @property
    def is_constant(self) -> bool:
        return self.op is None

    def __add__(self, other: Operand) -> "Expression":
        return apply(Op.ADD, self, other)

    def __sub__(self, other: Operand) -> "Expression":
        return apply(Op.SUBTRACT, self, other)

    def __rsub__(self, other: Operand) -> "Expression":
        return apply(Op.SUBTRACT, other, self)

    def __mul__(self, other: Operand) -> "Expression":
        return apply(Op.MULTIPLY, self, other)

    def __truediv__(self, other: Operand) -> "Expression":
        return apply(Op.DIVIDE, self, other)

    def __rtruediv__(self, other: Operand) -> "Expression":
        return apply(Op.DIVIDE, other, self)

    def __neg__(self) -> "Expression":
        return apply(Op.SUBTRACT, 0, self)

    def __abs__(self) -> "Expression":
        return apply(Op.ABSOLUTE, self)

    def __lt__(self, other: Operand) -> "Expression":
        return apply(Op.LESS, self, other)

    def __gt__(self, other: Operand) -> "Expression":
        return apply(Op.LESS, other, self)

    def __bool__(self) -> bool:
        raise TypeError("an expression has no truth until it is rendered: use select()")

    __radd__, __rmul__ = __add__, __mul__

    def lane(self, index: int) -> "Expression":
        return apply(Op.LANE, self, mode=index)

    x = property(lambda self: self.lane(0))
    y = property(lambda self: self.lane(1))
    z = property(lambda self: self.lane(2))
    w = property(lambda self: self.lane(3))


_known: weakref.WeakValueDictionary[Hashable, Expression] = weakref.WeakValueDictionary()


def _unique(op: Op | None, inputs: tuple[Expression, ...], mode: int, data: Any) -> Expression:
    key = op, inputs, mode, data
    return _known.setdefault(key, Expression(*key))


def expression(value: Operand) -> Expression:
    """A number fills every lane, and a triple repeats its last."""
    if isinstance(value, Expression):
        return value
    lanes = [float(value)] if isinstance(value, int | float) else [*map(float, value)]
    return _unique(None, (), 0, (*lanes, *lanes[-1:] * (4 - len(lanes))))


ZERO, ONE = expression(0), expression(1)


def _shortcut(op: Op, mode: int, inputs: tuple[Expression, ...]) -> Expression | None:
    """The result, where it is plain without running the instruction."""
    a, b, c = (*inputs, ZERO, ZERO, ZERO)[:3]
    match op:
        case Op.MULTIPLY if a is ZERO or b is ZERO:
            return ZERO
        case Op.MULTIPLY | Op.DIVIDE if b is ONE:
            return a
        case Op.ADD | Op.SUBTRACT if b is ZERO:
            return a
        case Op.MULTIPLY if a is ONE:
            return b
        case Op.ADD if a is ZERO:
            return b
        case Op.MIX if c is ZERO or c is ONE or a is b:
            return b if c is ONE else a
        case Op.SELECT if a.is_constant and (all(a.data) or not any(a.data)):
            return b if any(a.data) else c
        case Op.LANE if a.is_constant:
            return expression(a.data[mode])
        case Op.LANE if a.op == Op.WITH_LANE:
            return a.inputs[1] if a.mode == mode else a.inputs[0].lane(mode)
    return None


def apply(op: Op, *operands: Operand, mode: int = 0, data: Hashable = None) -> Expression:
    inputs = tuple(map(expression, operands))
    if (shortcut := _shortcut(op, mode, inputs)) is not None:
        return shortcut
    if op < Op.NOISE and all(each.is_constant for each in inputs):
        return _fold(op, inputs, mode, data)
    return _unique(op, inputs, mode, data)


def _fold(op: Op, inputs: tuple[Expression, ...], mode: int, table: Any) -> Expression:
    from ...kernels.nodes.arithmetic import fold  # Descriptions stay usable without a compiler.

    with np.errstate(over="ignore"):
        operands = np.array([each.data for each in (*inputs, ZERO, ZERO, ZERO)[:3]], np.float32)
    if table is not None:
        operands, mode = np.vstack([operands, rows_of(table)]), len(operands)
    return expression(np.asarray(fold(op, mode, operands)).tolist())


def table_of(rows: Any) -> bytes:
    """Rows of one, three or four numbers, in a form that can be hashed."""
    columns = np.asarray(rows, np.float32).reshape(len(rows), -1)
    return np.pad(columns, ((0, 0), (0, 4 - columns.shape[1])), "edge").tobytes()


def rows_of(table: bytes) -> np.ndarray:
    return np.frombuffer(table, np.float32).reshape(-1, 4)


def options(*values: int) -> int:
    """The mode of a pattern that has several small options."""
    return sum(int(value) << OPTION_BITS * index for index, value in enumerate(values))


def in_order(
    roots: Iterable[Expression], is_leaf: Callable[[Expression], bool] = lambda _: False
) -> list[Expression]:
    """Each expression once, after its inputs. The deepest goes first, which saves registers."""
    ordered: dict[Expression, None] = {}
    pending = [(root, False) for root in reversed([*roots])]
    while pending:
        each, is_ready = pending.pop()
        if is_ready or is_leaf(each):
            ordered[each] = None
        elif each not in ordered:
            pending.append((each, True))
            pending += [(part, False) for part in sorted(each.inputs, key=lambda e: e.depth)]
    return [*ordered]


def substitute(root: Expression, replace: Callable[[Expression], Expression | None]) -> Expression:
    """Rebuilds `root` with each part swapped for `replace(part)`, wherever that is not None."""
    made: dict[Expression, Expression] = {}

    def is_replaced(each: Expression) -> bool:
        if each not in made and (other := each if each.op is None else replace(each)) is not None:
            made[each] = other
        return each in made

    for each in in_order([root], is_replaced):
        if each.op is not None and each not in made:
            inputs = [made[part] for part in each.inputs]
            made[each] = apply(each.op, *inputs, mode=each.mode, data=each.data)
    return made[root]


def _function(op: Op) -> Callable[..., Expression]:
    return lambda *operands: apply(op, *operands)


minimum, maximum, mix, select = map(_function, (Op.MINIMUM, Op.MAXIMUM, Op.MIX, Op.SELECT))
floor, truncate, sqrt, arctan2 = map(_function, (Op.FLOOR, Op.TRUNCATE, Op.SQUARE_ROOT, Op.ARCTAN2))
power, log, exp = map(_function, (Op.POWER, Op.LOGARITHM, Op.EXPONENTIAL))
sin, cos, multiply_add = map(_function, (Op.SINE, Op.COSINE, Op.MULTIPLY_ADD))
dot, cross, normalize = map(_function, (Op.DOT, Op.CROSS, Op.NORMALIZE))


def point(which: PointValue) -> Expression:
    return apply(Op.POINT, mode=which)


def clamp(value: Operand, low: Operand = 0, high: Operand = 1) -> Expression:
    return apply(Op.CLAMP, value, low, high)


def fraction(value: Expression) -> Expression:
    return value - floor(value)


def length(vector: Operand) -> Expression:
    return sqrt(dot(vector, vector))


def average(vector: Operand) -> Expression:
    return dot(vector, 1 / 3)


def smoothstep(t: Operand) -> Expression:
    t = clamp(t)
    return t * t * multiply_add(t, -2, 3)


def with_lane(vector: Operand, lane: int, number: Operand) -> Expression:
    return apply(Op.WITH_LANE, vector, number, mode=lane)


def combine(*numbers: Operand) -> Expression:
    """Up to four numbers side by side."""
    parts = [*map(expression, numbers)]
    result = expression([part.data[0] if part.is_constant else 0 for part in parts])
    for lane, part in enumerate(parts):
        if not part.is_constant:
            result = with_lane(result, lane, part)
    return result


def by_lane(function: Callable[..., Expression], *vectors: Operand) -> Expression:
    """A function of numbers, applied to x, y and z."""
    return combine(*(function(*(expression(v).lane(i) for v in vectors)) for i in range(3)))


def transform(vector: Expression, axes: Sequence[Operand], origin: Operand = 0) -> Expression:
    """The affine map that takes the x, y and z axes to `axes`."""
    x, y, z, start = columns = [*map(expression, (*axes, origin))]
    if not all(column.is_constant for column in columns):
        return x * vector.x + y * vector.y + z * vector.z + start
    rows = np.array([column.data[:3] for column in columns])
    if np.array_equal(rows[:3], np.eye(3)):
        return vector + start
    return apply(Op.TRANSFORM, vector, data=table_of(rows))


def ramp(position: Expression, rows: Any, interpolate: bool = True) -> Expression:
    """Looks up evenly spaced rows, the first at 0 and the last at 1."""
    last = len(rows) - 1
    row = position * last
    return apply(Op.RAMP, row if interpolate else floor(row), last, data=table_of(rows))
