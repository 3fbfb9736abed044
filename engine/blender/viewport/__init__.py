"""Rendered shading in the 3D viewport."""
