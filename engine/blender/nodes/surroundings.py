"""What a node tree can ask about the scene that it is in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Surroundings(NamedTuple):
    """The defaults answer for an empty scene."""

    # The named property of the view layer, the scene or the world, as RGBA.
    view_layer_property: Callable[[str], Sequence[float]] = lambda name: (0.0, 0.0, 0.0, 0.0)
    # Whether any mesh stores 2D vectors, such as a UV map, by that name.
    has_2d_attribute: Callable[[str], bool] = lambda name: False
    # Whether a material is on a volume object or on a smoke domain. Elsewhere it reads no grid.
    is_on_voxels: Callable[[Any], bool] = lambda material: False
    occlusion_distance: float = 10.0  # The world's, for an Ambient Occlusion node that has none.
    color_aovs: Sequence[str] = ()  # The view layer's, by their numbers.
    value_aovs: Sequence[str] = ()
