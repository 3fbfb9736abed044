"""The table of supported nodes. To add a node, write one function under `@translates`."""

from collections.abc import Callable
from typing import TypeVar

from .tree import Translate

Function = TypeVar("Function", bound=Translate)

NODES: dict[str, Translate] = {}  # By `bl_idname`, without any leading "ShaderNode".


def translates(*kinds: str) -> Callable[[Function], Function]:
    def register(translate: Function) -> Function:
        NODES.update(dict.fromkeys(kinds, translate))
        return translate

    return register
