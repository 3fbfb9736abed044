"""Blender's geometry as arrays of triangles, strands, spheres and attributes."""
