"""One function for each kind of shader node, which gives its outputs as expressions."""

from . import (
    attributes,
    colors,
    hair,
    inputs,
    maths,
    normals,
    shaders,
    side_rays,
    sky,
    strands,
    textures,
    vectors,
    volumes,
)

__all__ = [
    "attributes",
    "colors",
    "hair",
    "inputs",
    "maths",
    "normals",
    "shaders",
    "side_rays",
    "sky",
    "strands",
    "textures",
    "vectors",
    "volumes",
]
