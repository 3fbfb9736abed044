"""Rays meet strands and spheres where geometry says that they should."""

import dataclasses

import numpy as np
import pytest
from plain_scenes import Stage, diffuse, emission, glossy, material, spheres, square, strands
from ray_rig import cast, count_hits

from seidel.engine.errors import SeidelError
from seidel.engine.kernels.kinds import ClosureKind, PrimitiveKind, RayKind
from seidel.engine.scene.description import LampKind
from seidel.engine.scene.geometry import groups
from studio.noise import assert_agree

SHAPES = {
    "ribbon": {"primitive": PrimitiveKind.RIBBON, "ribbon_pieces": 16},
    "round": {"primitive": PrimitiveKind.ROUND_CURVE},
    "linear": {"primitive": PrimitiveKind.ROUND_CURVE, "is_linear": True},
}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def parallel_rays(count, direction=(0, 0, -1), half_width=1.0):
    """From a jittered square grid, ten units before the origin."""
    rng, direction = np.random.default_rng(0), np.divide(direction, np.linalg.norm(direction))
    right = np.cross(direction, (0.1, 1, 0.2))
    right /= np.linalg.norm(right)
    cells = np.indices((count, count)).reshape(2, -1).T + rng.random((count**2, 2))
    origins = (cells / count * 2 - 1) * half_width @ [right, np.cross(direction, right)]
    return origins - 10 * direction, np.broadcast_to(direction, origins.shape)


def tangle(rng, count=60, radius=0.01):
    return np.cumsum(rng.normal(size=(count, 5, 3)) * 0.15 + 0.1, axis=1) - 0.3, radius


@each_shape
@pytest.mark.parametrize("tilt", [0, 1, 3])
def test_a_straight_strand_shadows_its_length_times_its_width(shape, tilt):
    radius, cosine = 0.02, 1 / np.hypot(1, tilt)
    rod = strands([np.outer([-0.8, -0.1, 0.3, 0.8], (1, 0, 0))], radius, **shape)
    covered = np.isfinite(cast(Stage().add(rod, diffuse()), *parallel_rays(400, (tilt, 0, -1))))
    ends = np.pi * radius**2 if shape.get("is_linear") else 0
    assert covered.mean() * 4 == pytest.approx(1.6 * cosine * 2 * radius + ends, rel=0.01)


@pytest.mark.parametrize("shape", ["round", "linear"])
@pytest.mark.parametrize("radius", [0.1, 1e-4])
def test_a_ring_is_hit_on_its_torus(shape, radius):
    angles = np.linspace(0, 2 * np.pi, 721)
    ring = strands([np.c_[np.cos(angles), np.sin(angles), 0 * angles]], radius, **SHAPES[shape])
    rng = np.random.default_rng(0)
    around, across = rng.uniform(0.1, 6.1, 2000), rng.uniform(-0.8, 0.8, 2000) * radius
    origins = np.c_[np.cos(around) * (1 + across), np.sin(around) * (1 + across), np.ones(2000)]
    distances = cast(Stage().add(ring, diffuse()), origins, np.tile((0, 0, -1.0), (2000, 1)))
    assert distances == pytest.approx(1 - np.sqrt(radius**2 - across**2), abs=2e-5)


def test_a_cone_is_seen_whole_from_its_tip():
    spike = strands([[(0, 0, 0), (0, 0, 0.5), (0, 0, 1)]], [0.5, 0.25, 0], **SHAPES["round"])
    covered = np.isfinite(cast(Stage().add(spike, diffuse()), *parallel_rays(300)))
    assert covered.mean() * 4 == pytest.approx(np.pi / 4, rel=0.005)


def test_spheres_are_hit_where_algebra_says_and_never_from_inside():
    rng = np.random.default_rng(0)
    centres, radii = rng.normal(size=(200, 3)), rng.uniform(0.02, 0.3, 200)
    origins, directions = rng.normal(size=(2, 500, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    reach = centres * 2 + 1 - origins[:, None]
    along = (reach * directions[:, None]).sum(axis=2)
    with np.errstate(invalid="ignore"):
        entries = along - np.sqrt((2 * radii) ** 2 - (reach**2).sum(axis=2) + along**2)
    stage = Stage().add(spheres(centres, radii), diffuse(), (1, 1, 1), 2)
    expected = np.where(entries > 0, entries, np.inf).min(axis=1)
    assert cast(stage, origins, directions) == pytest.approx(expected, abs=1e-4)


@each_shape
def test_splitting_segments_changes_no_hit_and_repeats_none(shape, monkeypatch):
    points, radius = tangle(np.random.default_rng(1), radius=0.002)
    rays = parallel_rays(150, half_width=0.5)

    def traced(most_parts):
        monkeypatch.setattr(groups, "_MAX_SPLIT_PARTS", most_parts)
        stage = Stage().add(strands(points, radius, **shape), diffuse())
        return cast(stage, *rays), count_hits(stage, *rays)

    (whole, whole_counts), (split, split_counts) = traced(0), traced(1 << 20)
    assert np.isfinite(whole).mean() > 0.05
    assert split == pytest.approx(whole, abs=1e-5)
    assert split_counts.sum() == pytest.approx(whole_counts.sum(), rel=0.02)


@each_shape
def test_a_strand_does_not_shade_itself(shape):
    """So in an even light, a grey coil is exactly as bright as its albedo."""
    angles = np.linspace(0, 8 * np.pi, 60)
    coil = strands([np.c_[np.cos(angles), np.sin(angles), angles / 12 - 1] * 0.6], 0.12, **shape)
    glowing = Stage().add(coil, emission(1.0)).render(64)
    lit = Stage(world=1.0).add(coil, diffuse(0.5)).render(64)
    assert (1 - lit).sum() / glowing.sum() == pytest.approx(0.5, rel=0.01)


@each_shape
def test_damaged_strands_vanish_and_leave_the_rest(shape):
    sound = [[(-1, 0, 0), (0, 0, 0), (1, 0, 0)]]
    damaged = [[(0, 1, 0)], [(0, 1, 0), (np.nan, 1, 0)], [(np.inf, 0, 0), (0, 1, 0)]]
    damaged += [[(-1, 0.5, 0), (1, 0.5, 0)]] * 3
    radii = [0.1] * 8 + [0, 0, -1, -1, np.nan, np.nan]
    rays = parallel_rays(60)
    expected = cast(Stage().add(strands(sound, 0.1, **shape), diffuse()), *rays)
    stage = Stage(world=1.0).add(strands(sound + damaged, radii, **shape), diffuse())
    assert cast(stage, *rays) == pytest.approx(expected)
    assert np.isfinite(stage.render(2)).all()


@pytest.mark.parametrize("starts", [[0, 9], [1, 3], [0, 3, 3], [0, -1, 3], []])
def test_strands_that_do_not_fit_their_points_are_refused(starts):
    rod = strands([np.eye(3)], 0.1, **SHAPES["ribbon"])
    rod = dataclasses.replace(rod, strand_starts=np.array(starts, np.int32))
    with pytest.raises(SeidelError, match="damaged curves"):
        Stage().add(rod, diffuse()).render(1)


@each_shape
def test_a_transparent_strand_dims_a_shadow_ray_once(shape):
    """Even under a joint of two segments."""
    rod = strands([[(-1, 0, 2), (0, 0, 2), (1, 0, 2)]], 0.2, **shape)
    stage = Stage(eye=(0, -1, 0.5), focal_length_mm=2000).add(square(), diffuse(1.0))
    stage.add(rod, material(ClosureKind.TRANSPARENT, color=0.5)).light(
        LampKind.SUN, np.pi, (0, 0, 5)
    )
    assert stage.render(4, size=8) == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("primitive", [PrimitiveKind.RIBBON, PrimitiveKind.SPHERE])
def test_what_is_thinner_than_a_pixel_gets_all_of_a_caustic(primitive):
    """Photons would mostly miss it, so camera paths must bring the light that the mirror throws."""
    points, radius = tangle(np.random.default_rng(2), 40, 0.012)
    is_hair = primitive == PrimitiveKind.RIBBON
    fine = strands(points, radius) if is_hair else spheres(points.reshape(-1, 3), 2 * radius)
    stage = Stage(eye=(0, -2, 0.5)).add(fine, diffuse(0.8))
    stage.add(square(), glossy(), (0, 0, -1), 3, visibility=RayKind.ALL & ~RayKind.CAMERA)
    stage.light(LampKind.SUN, 3, (-1, 0, 1), (0, 0, 0), angle_rad=0.5)
    auto, paths = (stage.runs(512, integrator=name).map(np.mean) for name in ("AUTO", "PATH"))
    assert_agree(auto, paths)
