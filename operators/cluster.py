"""`blender -c seidel_cluster`, which sets up TLS for a Dask cluster."""

from typing import Any

import bpy

from ..engine.render import cluster_security

_commands: list[Any] = []

classes = ()


def register() -> None:
    command = bpy.utils.register_cli_command(cluster_security.COMMAND, cluster_security.main)
    _commands.append(command)


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
