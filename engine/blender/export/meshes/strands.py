"""Curves objects and point clouds, and what all hair has in common."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ....kernels.geometry.tables import MAX_COORDINATE
from ....kernels.kinds import AttributeDomain, PrimitiveKind
from ....scene.attribute_keys import AttributeKey
from ....scene.description import Attribute, Mesh
from ...arrays import read
from ...nodes.coordinates import (
    INTERCEPT,
    SPHERE_CENTRE,
    SPHERE_RANDOM,
    STRAND_LENGTH,
    STRAND_RANDOM,
)
from ..survey.name_hash import random_by_number
from .attributes import find_attribute, read_attribute
from .derived_attributes import NORMAL
from .evaluated import fingerprint_of

DEFAULT_HAIR_RADIUS = 0.005
DEFAULT_POINT_RADIUS = 0.01
_POLY = 1  # In Blender's "curve_type" attribute.


class StrandShape(NamedTuple):
    """How a scene draws its hair. These are fields of `Mesh`."""

    primitive: PrimitiveKind = PrimitiveKind.RIBBON
    is_linear: bool = False
    ribbon_pieces: int = Mesh.ribbon_pieces


_LINEAR = StrandShape(PrimitiveKind.ROUND_CURVE, is_linear=True)


@dataclass(frozen=True)
class Finished:
    """Geometry that needs no triangulating."""

    mesh: Mesh

    def fingerprint(self) -> bytes:
        mesh = self.mesh
        stored = [mesh.positions, mesh.radii, mesh.strand_starts]
        stored += [attribute.values for attribute in mesh.attributes.values()]
        domains = {key: attribute.domain for key, attribute in mesh.attributes.items()}
        shape = mesh.primitive, mesh.is_linear, mesh.ribbon_pieces
        space = mesh.texture_centre, mesh.texture_half_size
        return fingerprint_of([each for each in stored if each is not None], domains, shape, space)

    def triangulated(self) -> Mesh:
        return self.mesh


def strand_shape(scene: Any, curves: Any = None) -> StrandShape:
    """Cycles keeps the setting. Since it has had a linear shape, poly curves always take that."""
    settings = getattr(scene.original, "cycles_curves", None)
    if settings is None:
        return StrandShape()
    has_linear = "THICK_LINEAR" in settings.bl_rna.properties["shape"].enum_items
    types = curves.attributes.get("curve_type") if curves and has_linear else None
    if settings.shape == "THICK_LINEAR" or (types and types.data and types.data[0].value == _POLY):
        return _LINEAR
    if settings.shape == "THICK":
        return StrandShape(PrimitiveKind.ROUND_CURVE)
    return StrandShape(ribbon_pieces=2 ** min(settings.subdivisions, 4))


def without_faces(name: str, positions: np.ndarray, radii: np.ndarray, **fields: Any) -> Mesh:
    """Unless told otherwise, its generated coordinates are its object coordinates, as in Cycles."""
    space: dict[str, Any] = {"texture_centre": (0.5,) * 3, "texture_half_size": (0.5,) * 3}
    return Mesh(name, positions, np.empty((0, 3), np.int32), radii=radii, **space | fields)


def read_points(data: Any, default_radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions and radii."""
    if not data.points:  # It lacks even a position attribute.
        return np.empty((0, 3), np.float32), np.empty(0, np.float32)
    positions = read_attribute(data.attributes["position"])
    radius = data.attributes.get("radius")
    if radius is None or radius.data_type != "FLOAT":
        return positions, np.full(len(positions), default_radius, np.float32)
    radii = read_attribute(radius).ravel()
    if radius.domain == "CURVE":
        radii = radii.repeat(np.diff(read_strand_starts(data)))
    return positions, radii


def read_strand_starts(curves: Any) -> np.ndarray:
    if not curves.points:  # Blender counts one offset even then, but has none to give.
        return np.zeros(1, np.int32)
    return read(curves.curve_offset_data, "value", np.int32).ravel()


def hair_curves(curves: Any, wanted: Collection[AttributeKey], shape: StrandShape) -> Finished:
    positions, radii = read_points(curves, DEFAULT_HAIR_RADIUS)
    starts, attributes = read_strand_starts(curves), _stored_attributes(curves, wanted)
    if NORMAL in wanted and curves.points:
        normals = read(curves.normals, "vector", np.float32, 3)
        attributes[NORMAL] = Attribute(AttributeDomain.VERTEX, normals)
    mesh = without_faces(curves.name, positions, radii, strand_starts=starts, **shape._asdict())
    return Finished(replace(mesh, attributes=attributes | strand_attributes(mesh, wanted)))


def point_cloud(cloud: Any, wanted: Collection[AttributeKey]) -> Finished:
    positions, radii = read_points(cloud, DEFAULT_POINT_RADIUS)
    attributes = _stored_attributes(cloud, wanted)
    if SPHERE_CENTRE in wanted:
        attributes[SPHERE_CENTRE] = Attribute(AttributeDomain.VERTEX, positions)
    if SPHERE_RANDOM in wanted:
        random = random_by_number(np.arange(len(positions)))
        attributes[SPHERE_RANDOM] = Attribute(AttributeDomain.VERTEX, random[:, None])
    fields = {"primitive": PrimitiveKind.SPHERE, "attributes": attributes}
    return Finished(without_faces(cloud.name, positions, radii, **fields))


def _stored_attributes(
    data: Any, wanted: Collection[AttributeKey]
) -> dict[AttributeKey, Attribute]:
    found = (
        (key, find_attribute(data, key, ())) for key in sorted(wanted, key=repr) if data.points
    )
    return {key: attribute for key, attribute in found if attribute is not None}


def measure_strands(positions: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of its strand's length that lies before each point, and each strand's length."""
    steps = np.zeros(len(positions), np.float32)
    with np.errstate(all="ignore"):
        chords = np.diff(positions, axis=0)
        steps[1:] = np.sqrt(np.einsum("ij,ij->i", chords, chords))
    steps[~(steps < MAX_COORDINATE)] = 0  # Or one damaged point would spoil every later strand.
    steps[starts[:-1]] = 0
    travelled, sizes = np.cumsum(steps, dtype=np.float64), np.diff(starts)
    travelled -= travelled[starts[:-1]].repeat(sizes)
    lengths = travelled[starts[1:] - 1]
    travelled /= lengths.clip(1e-30).repeat(sizes)
    return travelled.astype(np.float32), lengths.astype(np.float32)


def strand_attributes(
    mesh: Mesh, wanted: Collection[AttributeKey], first_number: int = 0
) -> dict[AttributeKey, Attribute]:
    """What the Curves Info node reads. The strands are numbered on from `first_number`."""
    assert mesh.strand_starts is not None
    made = {}
    if INTERCEPT in wanted or STRAND_LENGTH in wanted:
        intercepts, lengths = measure_strands(mesh.positions, mesh.strand_starts)
        made[INTERCEPT] = Attribute(AttributeDomain.VERTEX, intercepts[:, None])
        made[STRAND_LENGTH] = Attribute(AttributeDomain.TRIANGLE, lengths[:, None])
    if STRAND_RANDOM in wanted:
        random = random_by_number(first_number + np.arange(len(mesh.strand_starts) - 1))
        made[STRAND_RANDOM] = Attribute(AttributeDomain.TRIANGLE, random[:, None])
    return {key: attribute for key, attribute in made.items() if key in wanted}
