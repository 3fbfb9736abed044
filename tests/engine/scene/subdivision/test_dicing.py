"""Diced surfaces are closed, and lie on the limit surface however unevenly they are cut."""

import numpy as np
import pytest
from plain_scenes import placement

from seidel.engine.kernels.kinds import AttributeDomain
from seidel.engine.scene.attribute_keys import AttributeKey, AttributeKind
from seidel.engine.scene.camera.description import CameraDescription
from seidel.engine.scene.description import Attribute
from seidel.engine.scene.subdivision.cage import Border, Cage, subdivided
from seidel.engine.scene.subdivision.sizes import Dicing, View

CUBE_POINTS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def cage(points, faces, sharpness=0.0, attributes=None, **settings):
    corners = np.concatenate(faces).astype(np.int32)
    return Cage(
        name="Cage",
        positions=np.array(points, np.float32),
        face_sizes=np.array([len(face) for face in faces]),
        corners=corners,
        side_sharpness=np.full(len(corners), sharpness, np.float32),
        vertex_sharpness=np.zeros(len(points), np.float32),
        is_flat=np.arange(len(faces)) == 1,
        slots=np.arange(len(faces), dtype=np.int16),
        attributes=attributes or {},
        **settings,
    )


def seen_from(eye, size_px=16):
    view = View.of(CameraDescription(placement(eye, aim=(0, 0, 0))), size_px, size_px, 20)
    return Dicing(1.0, 9, view, np.eye(4))


def diced(cage, dicing):
    return subdivided(cage, dicing, lambda triangles: None)


def test_a_regular_cage_gives_its_b_spline():
    """A uniform cubic B-spline through x² at whole numbers is x² + 1/3."""
    points = [(x, y, x * x + x * y) for x in range(-3, 4) for y in range(-3, 4)]
    faces = [np.array((0, 7, 8, 1)) + 7 * x + y for x in range(6) for y in range(6)]
    x, y, z = diced(cage(points, faces), seen_from((0.5, 0.5, 1.2))).positions.T
    is_inner = (abs(x) < 2) & (abs(y) < 2)
    assert is_inner.sum() > 300
    assert np.allclose(z[is_inner], (x * x + x * y + 1 / 3)[is_inner], atol=1e-4)


def test_a_cubes_corner_ends_half_way_in_unless_it_is_creased():
    smooth, sharp = (diced(cage(CUBE_POINTS, CUBE_FACES, s), Dicing(0.1, 9)) for s in (0, 10))
    assert np.allclose(smooth.positions[:8], np.multiply(CUBE_POINTS, 0.5), atol=1e-6)
    assert np.allclose(abs(sharp.positions).max(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("border", [Border.EDGES, Border.EVERYTHING])
def test_an_unevenly_diced_solid_has_no_cracks(border):
    faces = [*CUBE_FACES[:-1], (1, 5, 7), (1, 7, 3)]
    solid = cage(np.multiply(CUBE_POINTS, (1, 6, 0.2)), faces, 0.4, border=border)
    mesh = diced(solid, seen_from((0.4, -2, 0.35)))
    starts, ends = mesh.triangles.ravel(), np.roll(mesh.triangles, 1, axis=1).ravel()
    assert sorted(zip(starts, ends, strict=True)) == sorted({*zip(ends, starts, strict=True)})
    lengths = np.linalg.norm(mesh.positions[starts] - mesh.positions[ends], axis=1)
    assert lengths.max() > 30 * np.percentile(lengths, 10)
    assert {*mesh.slots} == {*range(len(faces))}


def test_attributes_follow_the_surface_across_stitches():
    flat = cage(CUBE_POINTS, CUBE_FACES)
    on_corners, on_faces = (AttributeKey(AttributeKind.NAMED, name) for name in "cf")
    attributes = {
        on_corners: Attribute(AttributeDomain.CORNER, flat.positions[flat.corners]),
        on_faces: Attribute(AttributeDomain.TRIANGLE, np.arange(6, dtype=np.float32)[:, None]),
    }
    flat = cage(CUBE_POINTS, CUBE_FACES, 0, attributes, border=Border.EVERYTHING)
    mesh = diced(flat, seen_from((1.1, 0.9, 1.2)))
    found = mesh.attributes[on_corners].values[mesh.corners]
    assert np.allclose(found, mesh.positions[mesh.triangles], atol=1e-6)
    assert np.array_equal(mesh.attributes[on_faces].values[:, 0], mesh.slots)


def test_the_forecast_of_triangles_is_early_and_never_too_high():
    forecasts = []
    mesh = subdivided(cage(CUBE_POINTS, CUBE_FACES), Dicing(0.02, 9), forecasts.append)
    assert len(mesh.triangles) / 8 < forecasts[0] and max(forecasts) <= len(mesh.triangles)


def test_a_vertex_that_is_not_a_number_spoils_only_its_surroundings():
    points = [(x, y, np.nan if x == y == 0 else 0) for x in range(9) for y in range(9)]
    faces = [np.array((0, 9, 10, 1)) + 9 * x + y for x in range(8) for y in range(8)]
    with np.errstate(invalid="ignore"):
        mesh = diced(cage(points, faces), Dicing(0.25, 9))
    assert np.isfinite(mesh.positions).all(axis=1).mean() > 0.9
