"""Nodes that lay a picture or a pattern over space."""

from . import images, patterns, radial_tiling

__all__ = ["images", "patterns", "radial_tiling"]
