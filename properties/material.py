"""`material.seidel`: the dispersion of a material's glass."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, PointerProperty

from .updates import tag_owner


class SeidelMaterialSettings(bpy.types.PropertyGroup):
    medium: EnumProperty(
        name="Medium",
        description="Measured index and dispersion for the material's glass or transmission",
        items=(
            ("CUSTOM", "Custom", "Use the node's IOR and the Abbe number", 0),
            None,
            ("DIAMOND", "Diamond", "Index 2.42, with strong fire", 1),
            ("MOISSANITE", "Moissanite", "Silicon carbide: index 2.65, more fire than diamond", 2),
            ("CUBIC_ZIRCONIA", "Cubic Zirconia", "Index 2.16, more fire than diamond", 3),
            ("SAPPHIRE", "Sapphire", "Corundum, also for ruby: index 1.77, little fire", 4),
            None,
            ("N_BK7", "Crown Glass (N-BK7)", "Common optical glass: index 1.52", 5),
            ("F2", "Flint Glass (F2)", "Lead glass, as in prisms and crystal: index 1.62", 6),
            ("SF11", "Dense Flint (SF11)", "Index 1.78, for the widest rainbows", 7),
            ("FUSED_SILICA", "Fused Silica", "Quartz glass: index 1.46", 8),
            ("WATER", "Water", "Index 1.33", 9),
        ),
        default="CUSTOM",
        update=tag_owner,
    )
    abbe_number: FloatProperty(
        name="Abbe Number",
        description="Dispersion of the material's glass or transmission: lower spreads colours "
        "more, and 0 turns it off. The node's IOR is the index at 587.56 nm",
        min=0.0,
        soft_max=100.0,
        step=100,
        precision=1,
        update=tag_owner,
    )


classes = (SeidelMaterialSettings,)


def register() -> None:
    material: Any = bpy.types.Material
    material.seidel = PointerProperty(name="Seidel", type=SeidelMaterialSettings)


def unregister() -> None:
    delattr(bpy.types.Material, "seidel")
