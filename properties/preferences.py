"""Settings that belong to a user and a machine, and so are never saved in a .blend file."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

ADDON = str(__package__).rpartition(".")[0]


class SeidelPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    scheduler: StringProperty(
        name="Dask Scheduler",
        description="Address of a Dask scheduler to render on. Leave empty to render here",
    )
    allow_plain_tcp: BoolProperty(
        name="Allow Plain TCP",
        description="Use a cluster on other machines without TLS. Anyone who can reach it can "
        "then run code on its machines and in Blender",
    )

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "scheduler", placeholder="tls://host:8786")
        layout.prop(self, "allow_plain_tcp")


def preferences() -> Any:
    """The user's preferences, or None where a script enabled the add-on without storing any."""
    context: Any = bpy.context
    addon = context.preferences.addons.get(ADDON)
    return addon and addon.preferences


classes = (SeidelPreferences,)
