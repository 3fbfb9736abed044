"""Ties lamps to the programs that their node trees have become."""

import functools
from collections.abc import Sequence

import numpy as np

from ...errors import SeidelError
from ...kernels.nodes.instruction_set import MAX_LAMP_PROPERTIES, LampValue, Op
from ..description import Lamp, LampKind, SceneDescription
from ..materials.description import MaterialDescription
from ..materials.expressions import apply

_DISTANCE = apply(Op.LAMP, mode=LampValue.DISTANCE)


def lamp_materials(lamps: Sequence[Lamp]) -> list[MaterialDescription]:
    """In the shading tables, these follow the scene's own materials."""
    return list(dict.fromkeys(lamp.nodes for lamp in lamps if lamp.nodes is not None))


def attach_nodes(
    description: SceneDescription, materials: np.ndarray, lights: np.ndarray, clusters: np.ndarray
) -> np.ndarray:
    """Completes the lamps' `lights` and `clusters`, and returns `Lights.lamp_properties`."""
    own = lamp_materials(description.lamps)
    numbers = {nodes: number for number, nodes in enumerate(own, len(description.materials))}
    reads_distance = functools.cache(lambda nodes: any(e is _DISTANCE for e in nodes.expressions))
    properties: list[Sequence[float]] = []
    for lamp, light, cluster in zip(description.lamps, lights, clusters, strict=True):
        if lamp.nodes is None:
            continue
        if len(lamp.properties) > MAX_LAMP_PROPERTIES:
            raise SeidelError(f"Light {lamp.name!r} has over {MAX_LAMP_PROPERTIES} properties.")
        material = materials[numbers[lamp.nodes]]
        light["has_nodes"], light["material"] = True, numbers[lamp.nodes]
        light["reads_history"] = material["reads_history"]
        light["reads_distance"] = lamp.kind != LampKind.SUN and reads_distance(lamp.nodes)
        light["first_property"], light["property_count"] = len(properties), len(lamp.properties)
        properties += lamp.properties
        for name in "peak_intensity", "mean_intensity", "directed":
            cluster[name] *= np.abs(material["emission_estimate"]).mean()
    return np.array(properties, np.float32)
