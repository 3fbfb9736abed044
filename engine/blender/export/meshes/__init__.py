"""Blender's geometry as arrays of triangles and attributes."""
