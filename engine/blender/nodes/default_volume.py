"""The material of a volume object that has none: Cycles' Principled Volume, as it is when new."""

from ...kernels.kinds import ClosureKind
from ...scene.attribute_keys import AttributeKind
from ...scene.materials.description import MaterialDescription
from ...scene.materials.expressions import Operand, maximum
from .coordinates import attribute

_DENSITY = maximum(attribute(AttributeKind.VOXELS, "density").x, 0)
_GREY_SMOKE: dict[str, Operand] = {"color": _DENSITY * 0.5, "extinction": _DENSITY, "alpha": 0}

DEFAULT_VOLUME = MaterialDescription(
    "Default volume",
    [(ClosureKind.TRANSPARENT, {"color": 1})],
    volume=MaterialDescription("Default volume", [(ClosureKind.DRAINE_VOLUME, _GREY_SMOKE)]),
)
