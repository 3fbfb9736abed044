"""The commands that `blender -c` runs from a terminal."""

from typing import Any

import bpy

from ..engine.render.farm import merge
from ..engine.render.farm.cluster import security

COMMANDS = {merge.COMMAND: merge.main, security.COMMAND: security.main}

_handles: list[Any] = []

classes = ()


def register() -> None:
    _handles.extend(bpy.utils.register_cli_command(name, main) for name, main in COMMANDS.items())


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
