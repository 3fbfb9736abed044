"""Every kernel that a render calls from Python, so that all can be compiled ahead of need."""

import sys
from typing import Any

from ..compiler import Kernel
from ..kernels.nodes.arithmetic import fold
from ..render import job

_ENGINE = job.__name__.removesuffix("render.job")


def _programs() -> list[Kernel[Any, Any]]:
    """The kernels that the layers above `kernels` have imported."""
    callers = [
        module
        for name, module in list(sys.modules.items())
        if name.startswith((f"{_ENGINE}scene.", f"{_ENGINE}device.", f"{_ENGINE}render."))
    ]
    found = [fold, *(value for module in callers for value in vars(module).values())]
    return [*dict.fromkeys(value for value in found if isinstance(value, Kernel))]


def is_compiled() -> bool:
    return all(program.is_compiled() for program in _programs())


def compile_all() -> None:
    for program in _programs():
        program.load()
