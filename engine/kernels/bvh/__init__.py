"""A two-level, four-wide bounding volume hierarchy: its layout, builder and traversal.

The world's tree holds flattened meshes' triangles, and entries into the trees of instanced meshes.
`build` and `triangles` make the trees that `layout` describes. `traverse` drives each ray's `state`
through the `steps`, and `hits` turns what it found into a shading point.
"""
