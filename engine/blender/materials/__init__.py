"""Blender's shader node trees and images, as `MaterialDescription`s.

`tree` walks the links. `table` holds one function for each kind of node, which turns the node's
inputs into an expression or a mixture of shaders; the modules imported here fill that table.
"""

from . import (  # noqa: F401
    attributes,
    colors,
    image_textures,
    inputs,
    maths,
    normals,
    shaders,
    sky,
    textures,
    vectors,
)
from .color_spaces import rec709_to_working
from .exporter import MaterialExporter

__all__ = ["MaterialExporter", "rec709_to_working"]
