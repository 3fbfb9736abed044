"""Puts a material's formulas in order, and gives each value a register."""

import heapq
from collections import Counter
from typing import Any, NamedTuple

from ...errors import SeidelError
from ...kernels.closure import Closure
from ...kernels.nodes.instruction_set import MAX_REGISTERS, Op
from .description import MaterialDescription
from .expressions import Expression, in_order

MAX_INSTRUCTIONS = 30_000
FLOAT_BYTES = 4


class Step(NamedTuple):
    op: Op
    target: int
    mode: int  # BEGIN_CLOSURE counts the material's own closures.
    operands: list[int | Expression]  # Registers and constants.
    data: Any


def too_large(name: str, need: str) -> SeidelError:
    return SeidelError(
        f'The node tree of "{name}" is too large: it has {need}. '
        "Simplify it, or bake part of it to an image."
    )


def _store(field: str, value: Expression) -> Expression:
    layout = Closure.layout()
    op = Op.STORE_VECTOR if layout.fields[field].dtype.shape else Op.STORE_NUMBER
    return Expression(op, (value,), layout.offset(field) // FLOAT_BYTES, None)


def _schedule(material: MaterialDescription) -> list[Expression]:
    """What only one closure needs comes after its BEGIN_CLOSURE, and is skipped along with it."""
    blocks = []
    for _, fields in material.inputs:
        driven = [name for name in fields if name != "weight" and not fields[name].is_constant]
        blocks.append((fields["weight"], in_order(_store(name, fields[name]) for name in driven)))
    users = Counter(each for weight, body in blocks for each in {*in_order([weight]), *body})

    steps: dict[Expression, None] = {}
    for index, (weight, body) in enumerate(blocks):
        shared = in_order([weight, *(each for each in body if users[each] > 1)])
        steps |= dict.fromkeys(each for each in shared if not each.is_constant)
        own = [each for each in body if each not in steps and not each.is_constant]
        steps |= dict.fromkeys([Expression(Op.BEGIN_CLOSURE, (weight,), index, len(own)), *own])
    return [*steps]


def assemble(material: MaterialDescription) -> list[Step]:
    """The material's program, which is empty if all its inputs are constant."""
    if all(each.is_constant for each in material.expressions):
        return []
    schedule: list[Any] = _schedule(material)
    if len(schedule) > MAX_INSTRUCTIONS:
        raise too_large(material.name, f"more than {MAX_INSTRUCTIONS:,} steps")
    last_user = {operand: each for each in schedule for operand in each.inputs}
    free, steps = [*range(MAX_REGISTERS)], []
    registers: dict[Expression, int] = {}
    for each in schedule:
        operands = [registers.get(operand, operand) for operand in each.inputs]
        for operand in each.inputs:
            if last_user[operand] is each and operand in registers:
                heapq.heappush(free, registers.pop(operand))
        if each.op >= Op.BEGIN_CLOSURE:
            steps.append(Step(each.op, each.data or 0, each.mode, operands, None))
            continue
        if not free:
            raise too_large(material.name, f"more than {MAX_REGISTERS} values in use at once")
        registers[each] = heapq.heappop(free)
        steps.append(Step(each.op, registers[each], each.mode, operands, each.data))
    return steps
