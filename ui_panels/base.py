"""What all of Seidel's panels have in common."""

from typing import Any

import bpy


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
