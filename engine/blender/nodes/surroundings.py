"""What a node tree can ask about the scene that it is in."""

from collections.abc import Iterable
from typing import Any

from ...scene.attribute_keys import AttributeKey, AttributeKind
from ..export.instances.properties_as_colors import NOT_FOUND, Rgba, property_color
from ..export.meshes.attributes import find_layer


class Surroundings:
    """Good for one export: it holds evaluated data."""

    def __init__(self, depsgraph: Any = None, meshes: Iterable[Any] = ()) -> None:
        self._depsgraph, self._meshes = depsgraph, list(meshes)
        self._is_2d: dict[str, bool] = {}

    def view_layer_property(self, name: str) -> Rgba:
        if self._depsgraph is None:
            return NOT_FOUND
        layer, scene = self._depsgraph.view_layer_eval, self._depsgraph.scene_eval
        return property_color([layer, scene, scene.world], name) or NOT_FOUND

    def has_2d_attribute(self, name: str) -> bool:
        """Whether any mesh stores 2D vectors, such as a UV map, by that name."""
        if name not in self._is_2d:
            key = AttributeKey(AttributeKind.NAMED, name)
            layers = (find_layer(mesh, key) for mesh in self._meshes)
            self._is_2d[name] = any(layer and layer.data_type == "FLOAT2" for layer in layers)
        return self._is_2d[name]
