"""`blender -c seidel_cluster`, which sets up TLS for a Dask cluster."""

from typing import Any

import bpy

from ..engine.render.farm.cluster import security

_commands: list[Any] = []

classes = ()


def register() -> None:
    command = bpy.utils.register_cli_command(security.COMMAND, security.main)
    _commands.append(command)


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
