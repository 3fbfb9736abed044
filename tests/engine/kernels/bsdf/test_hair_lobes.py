"""Each model of hair samples its own density, keeps energy, and sends light where optics says."""

import math

import numpy as np
import pytest
from bsdf_rig import (
    CELL_SOLID_ANGLE,
    GRID,
    Surface,
    assert_samples_follow_the_density,
    closure,
    even_randoms,
    shifted,
    sphere_grid,
)

from seidel.engine.kernels import bsdf as kernels
from seidel.engine.kernels.kinds import PrimitiveKind, RayKind
from studio.noise import Runs, assert_agree

FAIR = (0.1, 0.3, 0.8)


def hair(kind, **sockets):
    usual = {"roughness": 0.4, "radial_roughness": 0.4, "ior": 1.55, "aspect_ratio": 1}
    return [closure(kind, **usual | sockets)]


MODELS = {
    "Chiang": hair("CHIANG_HAIR", extinction=FAIR, tilt_rad=0.05),
    "coated Chiang": hair("CHIANG_HAIR", roughness=0.6, coat_weight=0.6, extinction=(3, 3, 3)),
    "rough Chiang": hair("CHIANG_HAIR", roughness=0.95, radial_roughness=0.9, tilt_rad=-0.3),
    "Huang": hair("HUANG_HAIR", extinction=FAIR, tilt_rad=0.05),
    "flat Huang": hair("HUANG_HAIR", roughness=0.6, aspect_ratio=0.7, tangent=(1, 1, 0)),
    # Their densities have a pole along the fibre, which the grid sums badly if it is at its own.
    "reflection": hair("HAIR_REFLECTION", radial_roughness=0.8, tilt_rad=0.1, tangent=(1, 3, 2)),
    "transmission": hair("HAIR_TRANSMISSION", roughness=0.1, tilt_rad=-0.1, tangent=(1, 3, 2)),
}
VIEWS = [(0.0, 0.0), (0.5, 0.6), (-1.1, -0.4)]  # θ in radians, and the offset from the axis.


def at_angles(theta_rad, phi_rad=0.0):
    cosine = math.cos(theta_rad)
    return np.array([cosine * math.cos(phi_rad), cosine * math.sin(phi_rad), math.sin(theta_rad)])


def strand(closures, theta_rad, offset, sample=0, phi_rad=0.0, footprint=0.0):
    """A round curve along z, of radius 1."""
    normal = at_angles(0, phi_rad + math.asin(offset))
    surface = Surface(
        closures,
        at_angles(theta_rad, phi_rad),
        edge1=(0, 0, 2),
        primitive=PrimitiveKind.ROUND_CURVE,
        geometric_normal=normal,
        is_backfacing=False,
        radius=1,
        footprint=footprint,
    )
    surface.point.normal, surface.bsdf.seed = normal, (1, sample, 1)
    kernels.build_bsdf(surface.bsdf, surface.closures, surface.point, 0.0, 1.0)
    return surface


def across_width(closures, theta_rad, seed, count=64, **view):
    """Rays spread evenly over a strand's width."""
    offsets = (np.arange(count) + np.random.default_rng(seed).random()) / count * 2 - 1
    for index, offset in enumerate(offsets):
        yield strand(closures, theta_rad, offset, seed * count + index, **view)


def albedo(closures, theta_rad, seed):
    surfaces = across_width(closures, theta_rad, seed)
    return np.mean([each.albedo(seed * 64 + i, 64) for i, each in enumerate(surfaces)], axis=0)


@pytest.mark.parametrize("name", MODELS)
def test_samples_follow_the_density(name):
    for view in VIEWS:
        assert_samples_follow_the_density(strand(MODELS[name], *view))


@pytest.mark.parametrize("name", ["Chiang", "coated Chiang", "rough Chiang"])
def test_samples_of_hair_thinner_than_a_pixel_follow_the_density(name):
    for view in VIEWS:
        assert_samples_follow_the_density(strand(MODELS[name], *view, footprint=10))


def test_hair_thinner_than_a_pixel_has_the_same_mean_value_and_a_steadier_one():
    directions = sphere_grid(24, 24)
    near, far = (
        np.array([each.evaluate(directions)["value"] for each in surfaces])
        for surfaces in (across_width(MODELS["Chiang"], 0.3, 0, footprint=x) for x in (0, 10))
    )
    assert far.mean(axis=0) == pytest.approx(near.mean(axis=0), rel=1e-3, abs=1e-6)
    assert far.var(axis=0).sum() < 0.1 * near.var(axis=0).sum()


@pytest.mark.parametrize("name", MODELS)
def test_lamps_find_the_value_that_weighs_samples(name):
    # Lamps and samples differ in what Huang's model leaves after TRT, which is little in dark hair.
    is_huang = "Huang" in name
    closures = [MODELS[name][0].replace(extinction=(4, 5, 6))] if is_huang else MODELS[name]
    for view in VIEWS:
        surface = strand(closures, *view)
        samples = surface.sample(even_randoms(500))
        samples = samples[(samples["pdf"] > 0) & ~samples["is_delta"]]
        values = surface.evaluate(samples["direction"])
        assert np.linalg.norm(samples["direction"], axis=1) == pytest.approx(1, abs=1e-5)
        assert samples["pdf"] == pytest.approx(values["pdf"], rel=1e-4)
        # The Hair BSDF takes no lamp light from some sides.
        is_lit = values["value"].any(axis=1) | (name not in ("reflection", "transmission"))
        assert is_lit.mean() > 0.2
        expected = values["value"] / values["pdf"][:, None]
        assert samples["weight"][is_lit] == pytest.approx(expected[is_lit], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("roughness", [0.001, 0.05, 0.3, 1.0])
@pytest.mark.parametrize("kind", ["CHIANG_HAIR", "HAIR_REFLECTION", "HAIR_TRANSMISSION"])
def test_clear_hair_gives_every_sample_the_weight_1(kind, roughness):
    for view in [*VIEWS, (1.4, 0.99)]:
        closures = hair(kind, roughness=roughness, radial_roughness=roughness, tilt_rad=0.03)
        weights = strand(closures, *view).sample(even_randoms(2000))["weight"]
        assert np.mean(abs(weights - 1) < 1e-4) > 0.995  # The rest ran along the axis.


@pytest.mark.parametrize("roughness", [0.2, 0.5, 1.0])
def test_chiangs_clear_hair_integrates_to_1(roughness):
    for view in VIEWS:
        closures = hair("CHIANG_HAIR", roughness=roughness, radial_roughness=roughness)
        values = strand(closures, *view).evaluate(GRID)["value"]
        assert values.sum(axis=0, dtype=float) * CELL_SOLID_ANGLE == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("aspect_ratio", [1, 0.6])
@pytest.mark.parametrize("roughness", [0.05, 0.3])
def test_huangs_clear_hair_nearly_vanishes_in_a_white_furnace(aspect_ratio, roughness):
    """Its allowance for bounces among facets comes from flat glass, so it is only about right."""
    closures = hair("HUANG_HAIR", roughness=roughness, aspect_ratio=aspect_ratio)
    assert_agree(Runs.of(lambda seed: albedo(closures, 0.3, seed)), 1, bias=0.02, ceiling=0.04)


@pytest.mark.parametrize("kind", ["CHIANG_HAIR", "HUANG_HAIR"])
def test_smooth_hair_refracts_and_absorbs_as_a_glass_rod_does(kind):
    theta_rad, offset, ior = 0.4, 0.5, 1.55
    closures = hair(kind, roughness=0.002, radial_roughness=0.002, extinction=FAIR)
    samples = strand(closures, theta_rad, offset).sample(np.roll(even_randoms(20_000), 2, 1))
    # Bravais's law: in the cross-section the rod refracts as if it had another ior.
    apparent_ior = math.sqrt(ior**2 - math.sin(theta_rad) ** 2) / math.cos(theta_rad)
    outer_rad, inner_rad = math.asin(offset), math.asin(offset / apparent_ior)
    chord = 2 * math.cos(inner_rad) / math.sqrt(1 - (math.sin(theta_rad) / ior) ** 2)
    surviving = np.exp(-chord * np.array(FAIR))
    a = math.acos(math.cos(theta_rad) * math.cos(outer_rad))
    b = math.asin(math.sin(a) / ior)
    f = ((math.sin(a - b) / math.sin(a + b)) ** 2 + (math.tan(a - b) / math.tan(a + b)) ** 2) / 2
    shares = [np.full(3, f), (1 - f) ** 2 * surviving, (1 - f) ** 2 * f * surviving**2]
    for crossings, share in enumerate(shares):
        way = at_angles(-theta_rad, 2 * outer_rad + crossings * (math.pi - 2 * inner_rad))
        near = samples["direction"] @ way > math.cos(0.1)
        found = samples["weight"][near].sum(axis=0) / len(samples)
        assert found == pytest.approx(share, rel=0.02), crossings


@pytest.mark.parametrize("kind", ["CHIANG_HAIR", "HUANG_HAIR", "HAIR_REFLECTION"])
def test_tilted_scales_turn_the_highlight_towards_the_root_by_twice_their_angle(kind):
    closures = hair(kind, roughness=0.01, radial_roughness=0.01, tilt_rad=0.1, extinction=[99] * 3)
    samples = strand(closures, 0.3, 0.0).sample(even_randoms(1000))
    assert math.asin(np.median(samples["direction"][:, 2])) == pytest.approx(-0.5, abs=0.005)


@pytest.mark.parametrize(("major_axis", "width"), [((0, 1, 0), 1.0), ((1, 0, 0), 0.5)])
def test_rays_pass_beside_a_flat_hair(major_axis, width):
    closures = hair("HUANG_HAIR", aspect_ratio=0.5, tangent=major_axis)
    passing = [surface.bsdf.transparency[0] for surface in across_width(closures, 0.3, 0)]
    assert np.mean(passing) == pytest.approx(1 - width, abs=0.02)


@pytest.mark.parametrize("name", MODELS)
def test_hair_casts_no_caustics(name):
    surface = strand(MODELS[name], 0.2, 0.2)
    assert surface.bsdf.has_soft_part
    assert not surface.sample(even_randoms(100))["sharp"].any()
    kernels.keep_sharp_lobes(surface.bsdf)
    assert not surface.sample(even_randoms(100), adjoint=True)["weight"].any()


@pytest.mark.parametrize("name", ["Chiang", "Huang"])
def test_only_lamps_that_light_glossy_surfaces_light_principled_hair(name):
    surface, directions = strand(MODELS[name], 0.2, 0.2), sphere_grid(8, 8)
    assert surface.bsdf.has_non_delta_transmission
    assert surface.evaluate(directions, RayKind.GLOSSY)["value"].any()
    assert not surface.evaluate(directions, RayKind.ALL & ~RayKind.GLOSSY)["value"].any()


def light_between(closures, adjoint, seed):
    """The flux past a strand from slowly varying light to a slowly varying sensor."""

    def light(d):
        return (1 + 0.5 * d[..., 0] + 0.4 * d[..., 2]) ** 2

    def sensor(d):
        return 1 - 0.6 * d[..., 0] - 0.3 * d[..., 2]

    start, end = (light, sensor) if adjoint else (sensor, light)
    total = 0
    for index, (height, turns, across) in enumerate(shifted(even_randoms(300), seed)):
        theta_rad, phi_rad = math.asin(2 * height - 1), turns * math.tau
        surface = strand(closures, theta_rad, 2 * across - 1, seed * 300 + index, phi_rad)
        samples = surface.sample(shifted(even_randoms(32), seed * 300 + index), adjoint)
        found = (samples["weight"] * end(samples["direction"])[:, None]).mean(axis=0)
        total += found * start(at_angles(theta_rad, phi_rad)) * math.cos(theta_rad)
    return total


@pytest.mark.parametrize("kind", ["CHIANG_HAIR", "HUANG_HAIR", "HAIR_TRANSMISSION"])
def test_photons_carry_what_camera_paths_find(kind):
    closures = hair(kind, roughness=0.3, extinction=FAIR)
    photons, camera = (
        Runs.of(lambda seed, way=way: light_between(closures, way, seed), 3)
        for way in (True, False)
    )
    assert_agree(photons, camera, bias=0.03, ceiling=0.05)  # The models are not quite reciprocal.
