"""Nodes that lay a picture or a pattern over space."""

from . import ies, images, patterns, radial_tiling

__all__ = ["ies", "images", "patterns", "radial_tiling"]
