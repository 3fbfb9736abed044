"""Blender's shader node trees and images, as `MaterialDescription`s.

`tree` follows the links. `table` holds one function for each kind of node, which turns the node's
inputs into an expression or a mixture of closures; importing `translators` fills that table.
"""

from . import translators
from .color_spaces import rec709_to_working
from .exporter import MaterialExporter

__all__ = ["MaterialExporter", "rec709_to_working", "translators"]
