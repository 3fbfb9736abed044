"""The table of supported nodes. To add a node, write one function under `@translates`."""

from collections.abc import Callable
from typing import TypeVar

from .tree import Translate, Translator

Function = TypeVar("Function", bound=Translate)

NODES: dict[str, Translator] = {}  # By `bl_idname`, without any leading "ShaderNode".


def translates(*kinds: str, approximation: str = "") -> Callable[[Function], Function]:
    """`approximation` completes a sentence about the node, and is shown whenever one is used."""

    def register(translate: Function) -> Function:
        NODES.update(dict.fromkeys(kinds, Translator(translate, approximation)))
        return translate

    return register
