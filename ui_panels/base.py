"""What all of Seidel's panels have in common."""

import textwrap
from typing import Any

import bpy

_CHARACTER_WIDTH_PIXELS = 6.6
_NOTICE_MARGIN_PIXELS = 85


class SeidelPanel(bpy.types.Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    COMPAT_ENGINES = {"SEIDEL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.engine in cls.COMPAT_ENGINES

    def split_layout(self, animatable: bool = True) -> Any:
        """The panel's layout, with labels on the left as in Blender's own panels."""
        layout: Any = self.layout
        layout.use_property_split = True
        layout.use_property_decorate = animatable
        return layout


def draw_notice(layout: Any, context: Any, text: str, icon: str, is_alert: bool = False) -> Any:
    """A box of wrapped text, which is returned so that a remedy can go in it."""
    box = layout.box()
    column = box.column(align=True)
    column.alert = is_alert
    width = context.region.width / context.preferences.system.ui_scale - _NOTICE_MARGIN_PIXELS
    for number, line in enumerate(
        textwrap.wrap(text, max(int(width / _CHARACTER_WIDTH_PIXELS), 12))
    ):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
    return box
