"""Every BSDF samples its own density, keeps energy, and scatters photons as its adjoint."""

import math

import numpy as np
import pytest
from bsdf_rig import (
    UP,
    Surface,
    assert_samples_follow_the_density,
    closure,
    direction,
    even_randoms,
    sphere_grid,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from seidel.engine.compiler import Vec3
from seidel.engine.kernels import bsdf as kernels
from seidel.engine.kernels.closure import Closure, Distribution, MetalFresnel
from seidel.engine.kernels.kinds import ClosureKind, RayKind
from studio.noise import Runs, assert_agree

GGX, BECKMANN = Distribution.GGX, Distribution.BECKMANN
PHONG = Distribution.ASHIKHMIN_SHIRLEY
BRUSHED = {"anisotropic": 0.5, "anisotropic_rotation": 0.1, "tangent": (1, 0, 0)}
GOLD = {
    "fresnel_type": MetalFresnel.PHYSICAL_CONDUCTOR,
    "conductor_ior": (0.18, 0.42, 1.37),
    "extinction": (3.42, 2.35, 1.77),
}
ROUGH = {
    "diffuse": [closure("DIFFUSE")],
    "Oren-Nayar": [closure("DIFFUSE", roughness=0.8)],
    "translucent": [closure("TRANSLUCENT")],
    "glossy": [closure("GLOSSY", roughness=0.5)],
    "matte glossy": [closure("GLOSSY", roughness=1.0)],
    "single GGX": [closure("GLOSSY", roughness=0.7, distribution=GGX)],
    "brushed GGX": [closure("GLOSSY", roughness=0.6, distribution=GGX, **BRUSHED)],
    "Beckmann": [closure("GLOSSY", roughness=0.6, distribution=BECKMANN, **BRUSHED)],
    "Ashikhmin-Shirley": [closure("GLOSSY", roughness=0.6, distribution=PHONG, **BRUSHED)],
    "glass": [closure("GLASS", roughness=0.7)],
    "single GGX glass": [closure("GLASS", roughness=0.7, distribution=GGX)],
    "Beckmann glass": [closure("GLASS", roughness=0.7, distribution=BECKMANN)],
    "refraction": [closure("REFRACTION", roughness=0.7, distribution=GGX)],
    "F82 metal": [closure("METALLIC", roughness=0.6)],
    "conductor": [closure("METALLIC", roughness=0.6, distribution=GGX, **GOLD)],
    "iridescent metal": [closure("METALLIC", roughness=0.6, thin_film_thickness=300, **GOLD)],
    "sheen": [closure("SHEEN", roughness=0.6, distribution=Distribution.MICROFIBER)],
    "velvet": [closure("SHEEN", roughness=0.6, distribution=Distribution.ASHIKHMIN)],
    "toon": [
        closure("DIFFUSE_TOON", size=0.4, smooth=4 / 15)
    ],  # It ends between cells of the grid.
    "glossy toon": [closure("GLOSSY_TOON", size=0.4, smooth=0.3)],
    "plastic": [closure("PRINCIPLED", roughness=0.5)],
    "coated": [closure("PRINCIPLED", roughness=0.6, coat_weight=1, coat_roughness=0.45)],
    "cloth": [closure("PRINCIPLED", roughness=0.8, sheen_weight=1, diffuse_roughness=1)],
    "frosted": [closure("PRINCIPLED", roughness=0.7, transmission_weight=1)],
    "frosted pane": [closure("PRINCIPLED", roughness=0.6, transmission_weight=1, thin_wall=1)],
    "paper": [closure("PRINCIPLED", roughness=0.6, subsurface_weight=1, thin_wall=1)],
    "everything": [
        closure(
            "PRINCIPLED",
            weight=0.7,
            color=(0.8, 0.4, 0.2),
            roughness=0.7,
            metallic=0.3,
            transmission_weight=0.4,
            coat_weight=0.5,
            coat_tint=(0.9, 0.9, 0.5),
            sheen_weight=0.5,
            thin_film_thickness=400,
            alpha=0.8,
            **BRUSHED,
        ),
        closure("TRANSLUCENT", weight=0.3, color=(0.1, 0.7, 0.2)),
    ],
}
DELTA = {
    "mirror": [closure("GLOSSY")],
    "delta glass": [closure("GLASS")],
    "bubble": [closure("GLASS", ior=1.0, thin_film_thickness=400)],
    "pane": [closure("PRINCIPLED", transmission_weight=1, thin_wall=1)],
    "coated glass": [closure("PRINCIPLED", transmission_weight=1, coat_weight=1)],
    "transparent": [closure("TRANSPARENT")],
}
EVERY = ROUGH | DELTA
LOSSLESS = [
    *("diffuse", "Oren-Nayar", "translucent", "glossy", "matte glossy", "glass", "F82 metal"),
    *("plastic", "coated", "cloth", "frosted", "frosted pane", "paper", *DELTA),
]
# A layer passes on what its estimated albedo leaves, so layers together are not quite lossless.
LAYERED_BIAS = 0.014
VIEWS = [direction(10), direction(65), direction(145)]


@pytest.mark.parametrize("name", ROUGH)
def test_samples_follow_the_density(name):
    for outgoing in VIEWS:
        assert_samples_follow_the_density(Surface(ROUGH[name], outgoing))


@pytest.mark.parametrize("name", ROUGH)
def test_a_sample_weighs_its_value_over_its_density(name):
    for outgoing in VIEWS:
        surface = Surface(ROUGH[name], outgoing)
        samples = surface.sample(even_randoms(500))
        samples = samples[(samples["pdf"] > 0) & ~samples["is_delta"]]
        values = surface.evaluate(samples["direction"])
        assert np.linalg.norm(samples["direction"], axis=1) == pytest.approx(1, abs=1e-5)
        assert samples["pdf"] == pytest.approx(values["pdf"], rel=1e-3)
        assert samples["weight"] == pytest.approx(values["value"] / values["pdf"][:, None], 1e-3)
        assert np.all(samples["is_transmitted"] == (samples["direction"][:, 2] * outgoing[2] < 0))


@pytest.mark.parametrize("name", EVERY)
def test_a_white_furnace_gains_nothing_and_lossless_surfaces_vanish(name):
    is_layered = EVERY[name][0].kind == ClosureKind.PRINCIPLED
    bias = LAYERED_BIAS if is_layered else 0.003
    for outgoing in [*VIEWS, direction(80)]:
        albedo = Runs.of(Surface(EVERY[name], outgoing).albedo)
        if name in LOSSLESS or albedo.mean.max() > 1:
            assert_agree(albedo.map(np.max), 1, bias=bias, ceiling=0.015)
        if name in LOSSLESS:
            assert_agree(albedo.map(np.min), 1, bias=bias, ceiling=0.015)


@pytest.mark.parametrize(
    "name",
    [
        *("diffuse", "Oren-Nayar", "translucent", "single GGX", "brushed GGX", "Beckmann"),
        *("Ashikhmin-Shirley", "single GGX glass", "Beckmann glass", "conductor", "velvet"),
    ],
)
def test_single_scattering_is_reciprocal_but_for_the_ior_squared(name):
    first = direction(40, 0)
    for second in (direction(55, 160), direction(20, 70), direction(150, 175)):
        forth = Surface(ROUGH[name], first).evaluate([second])["value"][0] / abs(second[2])
        back = Surface(ROUGH[name], second).evaluate([first])["value"][0] / first[2]
        crosses_glass = "glass" in name and second[2] < 0
        assert forth == pytest.approx(back * (1.5**2 if crosses_glass else 1), rel=1e-3, abs=1e-7)


def light_between(closures, normal, adjoint):
    """The flux from slowly varying light to a slowly varying sensor, traced from either end."""

    def light(d):
        return (1 + 0.5 * d[..., 0] + 0.8 * d[..., 2]) ** 2 * (abs(d[..., 2]) > 0.4)

    def sensor(d):
        return (1 - 0.7 * d[..., 0] - 0.3 * d[..., 2]) * d[..., 2] ** 2

    start, end = (light, sensor) if adjoint else (sensor, light)
    starts, total = sphere_grid(40, 6), 0
    for index, outgoing in enumerate(starts):
        if start(outgoing) > 0:
            randoms = (even_randoms(1000) + index * 0.618) % 1 * (1 - 2**-24)
            samples = Surface(closures, outgoing, normal).sample(randoms, adjoint)
            found = (samples["weight"] * end(samples["direction"])[:, None]).mean(axis=0)
            total += found * start(outgoing) * abs(outgoing[2])
    return total / len(starts)


CAUSTIC = {f"glass {r}": [closure("GLASS", roughness=r)] for r in (0.05, 0.2)}


@pytest.mark.parametrize("name", EVERY | CAUSTIC)
def test_photons_carry_what_camera_paths_find(name):
    closures, normal = (EVERY | CAUSTIC)[name], direction(8, 0)
    expected = light_between(closures, normal, adjoint=False)
    # The tolerance is the error of a fixed grid of 240 directions, which no seed changes.
    assert light_between(closures, normal, adjoint=True) == pytest.approx(expected, rel=0.02)


def test_sharpness_falls_smoothly_and_photons_take_exactly_that_part():
    outgoing, randoms = direction(30), even_randoms(4000)
    shares = []
    for roughness in np.linspace(0, 0.3, 31):
        surface = Surface([closure("GLOSSY", roughness=roughness), closure("DIFFUSE")], outgoing)
        shares.append(surface.sample(randoms)["sharp"].mean())
        kernels.keep_sharp_lobes(surface.bsdf)
        assert not surface.bsdf.has_soft_part
        photons = surface.sample(randoms, adjoint=True)
        assert photons["weight"].mean() == pytest.approx(shares[-1], abs=0.005)
    assert shares[:11] == pytest.approx([1] * 11, abs=0.005)
    assert shares[25:] == pytest.approx([0] * 6, abs=1e-6)
    assert np.abs(np.diff(shares)).max() < 0.11


@pytest.mark.parametrize("name", EVERY)
def test_flags_and_ray_kinds_describe_the_lobes(name):
    surface = Surface(EVERY[name], direction(30))
    directions = sphere_grid(16, 16)
    diffuse, glossy, transmitted, whole = (
        surface.evaluate(directions, kinds)["value"]
        for kinds in (RayKind.DIFFUSE, RayKind.GLOSSY, RayKind.TRANSMISSION, RayKind.ALL)
    )
    below = directions[:, 2] < 0
    assert diffuse + glossy + transmitted == pytest.approx(whole, rel=1e-5)
    assert not transmitted[~below].any()
    assert not (diffuse + glossy)[below].any()
    assert surface.bsdf.has_non_delta_lobe == whole.any()
    assert surface.bsdf.has_non_delta_transmission == transmitted.any()
    assert surface.bsdf.is_delta_glass == (name in ("delta glass", "bubble"))


def test_emission_and_transparency_are_the_same_without_lobes():
    glow = {"emission_color": (1, 2, 3), "emission_strength": 2.0}
    closures = [
        closure("PRINCIPLED", weight=0.5, alpha=0.6, coat_weight=1, sheen_weight=1, **glow),
        closure("EMISSION", weight=0.25, **glow),
        closure("TRANSPARENT", weight=0.25, color=(1, 0.4, 0)),
        closure("HOLDOUT", weight=0.125),
    ]
    surface = Surface(closures, direction(60))
    emission = kernels.emission_of(surface.closures, surface.point)
    assert emission == pytest.approx(surface.bsdf.emission)
    assert 0.25 + 0.3 * 0.7 < emission[0] / 2 < 0.25 + 0.3 * 0.95
    assert kernels.transparency_at(surface.closures, surface.point) == pytest.approx(
        [0.45, 0.3, 0.2]
    )
    assert surface.bsdf.transparency == pytest.approx([0.45, 0.3, 0.2])
    assert surface.bsdf.holdout == 0.125


angles = st.floats(0, 180)


@given(angles, st.floats(0, 89), st.floats(0, 360), st.floats(1, 3))
@settings(max_examples=200)
def test_delta_glass_loses_and_leaks_nothing_whatever_its_normal(view, lean, azimuth, ior):
    outgoing = direction(view)
    surface = Surface([closure("GLASS", ior=ior)], outgoing, direction(lean, azimuth))
    reflected, refracted = kernels.delta_glass_branches(surface.bsdf)
    assert reflected.weight + refracted.weight == pytest.approx([1, 1, 1], abs=1e-5)
    side = math.copysign(1, outgoing[2])
    assert reflected.direction[2] * side > -1e-5
    assert refracted.direction[2] * side <= 0


extremes = st.sampled_from([0.0, 1.0, -1.0, 1e-6, 0.005, 0.3, 1.0001, 50.0, 1e6, math.nan])
colours = st.tuples(*[st.sampled_from([0.0, 1.0, -1.0, 0.5, 3.0, math.nan])] * 3)
kinds_of_socket = {float: extremes, Vec3: colours, MetalFresnel: st.sampled_from(MetalFresnel)}
hostile_sockets = st.fixed_dictionaries(
    {"distribution": st.sampled_from([Distribution.MULTI_GGX, GGX, BECKMANN])},
    optional={
        name: kinds_of_socket[kind]
        for name, kind in Closure.__annotations__.items()
        if kind in kinds_of_socket
    },
)


@given(st.sampled_from(ClosureKind), hostile_sockets, st.sampled_from([0, 40, 90, 90.001, 180]))
@settings(max_examples=500)
def test_no_socket_value_gives_nan_or_negative_light(kind, sockets, view):
    surface = Surface([closure(kind.name, **sockets)], direction(view), UP, wavelength_nm=700)
    corners = np.stack(np.meshgrid(*[[0, 0.3, 0.7, 1 - 2**-24]] * 3), axis=-1).reshape(-1, 3)
    values = surface.evaluate(np.vstack([sphere_grid(4, 4), direction(view), -direction(view)]))
    results = [values["value"], values["pdf"], surface.bsdf.albedo]
    for adjoint in (False, True):
        samples = surface.sample(corners, adjoint)
        assert np.isfinite(samples["direction"]).all()
        results += [samples["weight"], samples["sharp"], samples["pdf"]]
    for result in results:
        assert np.all(np.isfinite(result) & (result >= 0))
