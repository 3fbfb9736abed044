"""What a view layer wants of its finished pictures, read before Blender frees the scene."""

from typing import Any, NamedTuple

import numpy as np

from . import passes
from .export.render_settings import film_gain


class Delivery(NamedTuple):
    layer: str
    outputs: list[passes.Output]  # Besides Combined.
    gain: np.ndarray
    is_denoised: bool


def delivery_of(scene: Any, view_layer: Any) -> Delivery:
    outputs = passes.extra_outputs(scene, view_layer)
    return Delivery(view_layer.name, outputs, film_gain(scene), passes.is_denoised(scene))
