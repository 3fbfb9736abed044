"""The first step of an export: all that the later steps need from the depsgraph, as records."""

from .records import GEOMETRY_TYPES, Instancers, Look, Shape, Source, Survey
from .walk import hair_systems, instance_matrices, survey

__all__ = [
    "GEOMETRY_TYPES",
    "Instancers",
    "Look",
    "Shape",
    "Source",
    "Survey",
    "hair_systems",
    "instance_matrices",
    "survey",
]
