"""The table that says what an operator, builtin or primitive means for given argument types."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numba import types


class Meaning(NamedTuple):
    """Arguments are converted to `parameters` and handed to `emit(context, builder, *values)`."""

    result: types.Type
    parameters: Sequence[types.Type]
    emit: Callable[..., Any]


Rule = Callable[..., Meaning | None]  # None leaves the call to Numba.
RULES: dict[Any, Rule] = {}


def rule_for(*callees: Any) -> Callable[[Rule], Rule]:
    """Register `rule(callee, *argument_types)`."""

    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(callees, rule))
        return rule

    return register


class NamedValue(types.Dummy):
    """A function, class or annotation that a kernel names. It takes no room at run time."""

    def __init__(self, value: Any) -> None:
        self.value = value
        super().__init__(f"named({getattr(value, '__name__', id(value))})")

    @property
    def key(self) -> Any:
        return self.value
