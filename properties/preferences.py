"""Settings that belong to a user and a machine, and so are never saved in a .blend file."""

from typing import Any

import bpy
from bpy.props import StringProperty

ADDON = str(__package__).rpartition(".")[0]


class SeidelPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    scheduler: StringProperty(
        name="Dask Scheduler",
        description="Address of a Dask scheduler to render on. Leave empty to render here",
    )

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "scheduler")


def preferences() -> Any:
    """The user's preferences, or None where a script enabled the add-on without storing any."""
    context: Any = bpy.context
    addon = context.preferences.addons.get(ADDON)
    return addon and addon.preferences


classes = (SeidelPreferences,)
