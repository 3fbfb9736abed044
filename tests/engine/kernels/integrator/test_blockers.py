"""Shadow linking, against closed forms and against scenes that need none."""

import math

import numpy as np
import pytest
from plain_scenes import Stage, cube, diffuse, emission, glass, glossy, material, square

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import ClosureKind, RayKind
from seidel.engine.scene.description import EVERY_LINK_SET, LampKind
from studio.noise import assert_agree

UNIT_POWER = 4 * math.pi**2  # A white floor one unit under such a point lamp has a radiance of 1.
INCLUDED = {"is_listed_blocker": True}
UNLISTED = {"blocks": EVERY_LINK_SET & ~2}  # As where set 1 includes other objects.
EXCLUDED = {**INCLUDED, **UNLISTED}


def spot_of_floor(floor=None):
    """The camera sees a few centimetres around the origin."""
    return Stage((0, -1, 0.1), focal_length_mm=3000).add(square(), floor or diffuse(1.0))


def mean(stage, samples=64, **settings):
    return stage.runs(samples, size=8, **settings).map(np.mean)


@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_large_emitter_lights_a_floor_through_what_it_excludes(is_mesh):
    """At this size the floor's own rays find much of the light."""
    stage = spot_of_floor().add(cube(), diffuse(), (0, 0, 0.5), (5, 5, 0.1), **EXCLUDED)
    if is_mesh:
        stage.add(square(), emission(1.0), (0, 0, 1), shadow_set=1)
    else:
        stage.light(LampKind.RECTANGLE, 4 * math.pi, (0, 0, 1), size=(2, 2), shadow_set=1)
    form_factor = 4 / math.pi * math.atan(1 / math.sqrt(2)) / math.sqrt(2)
    assert_agree(mean(stage, 256, max_depth=1), form_factor)


def test_an_object_shadows_only_the_sets_that_it_blocks():
    stage = spot_of_floor().add(square(), diffuse(), (0, 0, 0.5), **EXCLUDED)
    for shadow_set, power in enumerate([8, 1, 2]):
        stage.light(LampKind.POINT, UNIT_POWER * power, (0, 0, 1), shadow_set=shadow_set)
    assert_agree(mean(stage, 1024, max_depth=1), 1, bias=0.005)


@pytest.mark.parametrize(("links", "expected"), [(EXCLUDED, 1), (INCLUDED, math.exp(-0.5))])
def test_a_volume_around_the_floor_dims_only_the_light_that_it_blocks(links, expected):
    haze = material(ClosureKind.TRANSPARENT, absorption=(1, 1, 1), color=1.0)
    stage = spot_of_floor().add(cube(), haze, scale=0.5, visibility=RayKind.ALL, **links)
    stage.light(LampKind.POINT, UNIT_POWER, (0, 0, 1), shadow_set=1)
    assert_agree(mean(stage, max_depth=1), expected * math.exp(-0.5 * math.hypot(1, 0.1)), 0.005)


def beside_a_mirror(radius, mirror_links, card_links):
    """A card stands between the lamp and the mirror, and the floor sees the lamp only in that."""
    stage = Stage((0, 0, 0.3), focal_length_mm=36).add(square(), diffuse(1.0))
    stage.add(square(), glossy(), (0, 0, 2), (1.5, 0.5, 1), **mirror_links)
    stage.add(square(), diffuse(0.0), (1.8, 0, 1.2), 0.3, **card_links)
    return stage.light(LampKind.POINT, UNIT_POWER, (2, 0, 1), radius=radius, shadow_set=1)


@pytest.mark.parametrize("radius", [0, 0.05])
@pytest.mark.parametrize("mirror_links", [INCLUDED, UNLISTED])
def test_photons_pass_what_does_not_block_their_lamp(radius, mirror_links):
    settings = {"kind": FilmPass.CAUSTICS, "max_depth": 2, "size": 32}
    caustic = beside_a_mirror(radius, mirror_links, EXCLUDED).runs(256, **settings)
    assert_agree(caustic.map(np.mean), 3 / 13**1.5, bias=0.005)
    assert beside_a_mirror(radius, mirror_links, INCLUDED).runs(8, **settings).mean.max() == 0


def under_excluded_glass(radius):
    stage = spot_of_floor(diffuse(0.1)).add(cube(), glass(), (0, 0, 0.4), (1, 1, 0.05), **EXCLUDED)
    return stage.light(LampKind.POINT, UNIT_POWER, (0, 0, 1), radius=radius, shadow_set=1)


@pytest.mark.parametrize("integrator", ["AUTO", "PHOTON"])
def test_photons_do_not_bring_again_what_has_shone_through_glass(integrator):
    assert_agree(mean(under_excluded_glass(0), integrator=integrator), 0.1, bias=0.01)


def test_paths_keep_the_caustic_that_photons_leave_to_them():
    stage = under_excluded_glass(0.2)
    assert_agree(mean(stage, 4096), mean(stage, 4096, integrator="PATH"))
