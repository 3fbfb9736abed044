"""A two-level, four-wide bounding volume hierarchy: its layout, builder and traversal.

The world's tree holds flattened meshes' triangles, and entries into the trees of instanced meshes.
Strands, spheres and whatever deforms are always instanced. `build`, `triangles` and `capsules` make
the trees that `layout` describes. `traverse` drives each ray's `state` through the `steps` and
`rare_steps`, and `hits` turns what it found into a shading point.
"""
