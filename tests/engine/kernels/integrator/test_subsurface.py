"""Light that travels under a surface, against closed forms."""

import numpy as np
import pytest
from fog_rig import fog
from plain_scenes import Stage, ball, cube, diffuse, glass, material

from seidel.engine.kernels.closure import SubsurfaceMethod
from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import ClosureKind, Projection
from seidel.engine.scene.description import LampKind
from studio.noise import assert_agree, mean_colour

WALKS = [each for each in SubsurfaceMethod if each != SubsurfaceMethod.BURLEY]


def wax(method=SubsurfaceMethod.RANDOM_WALK, color=1.0, radius=0.1, **fields):
    fields = {"subsurface_ior": 1.4, "roughness": 1.0, "subsurface_radius": radius} | fields
    return material(ClosureKind.SUBSURFACE, color=color, subsurface_method=method, **fields)


def from_above(width=0.5, **more):
    return Stage((0, 0, 5), projection=Projection.ORTHOGRAPHIC, orthographic_scale=width, **more)


@pytest.mark.parametrize("method", WALKS)
@pytest.mark.parametrize("anisotropy", [-0.4, 0.0, 0.7])
def test_a_white_solid_vanishes_in_a_furnace(method, anisotropy):
    radius = {"RANDOM_WALK": 0.2, "RANDOM_WALK_SKIN": 200, "RANDOM_WALK_LEGACY": 4}[method.name]
    white = wax(method, radius=radius * np.array([1, 0.7, 0.5]), subsurface_anisotropy=anisotropy)
    runs = from_above(world=1.0).add(cube(), white, scale=0.5).runs(64, size=16)
    assert_agree(runs.map(mean_colour), 1.0, bias=0.01)  # The fits of the albedo stop short of 1.


@pytest.mark.parametrize("method", SubsurfaceMethod)
def test_a_deep_slab_has_the_colour_that_was_asked_for(method):
    """The fits are for diffuse light. Entering by a rough facet, light goes in a little steeper."""
    colour = (0.8, 0.5, 0.2)
    stage = from_above(world=1.0).add(cube(), wax(method, colour, (0.02, 0.01, 0.005)), scale=2)
    measured = stage.runs(64, size=16).map(mean_colour).mean
    tolerance = 0.005 if method == SubsurfaceMethod.BURLEY else 0.07
    assert measured == pytest.approx(colour, abs=tolerance)


def test_a_thin_sheet_passes_light_by_the_beer_lambert_law():
    """A black solid scatters nothing, so only light that goes straight through comes out."""
    sheet = wax(color=1e-4, radius=(1.0, 0.5, 0.25), roughness=0.0)
    stage = from_above(0.1, world=1.0).add(cube(), sheet, scale=0.25)
    assert_agree(stage.runs(128, size=16).map(mean_colour), np.exp(-0.5 / np.array([1, 0.5, 0.25])))


def test_a_caustic_spreads_under_the_surface_and_keeps_its_power():
    def caustic(floor):
        stage = Stage((0, 0, 0.3), projection=Projection.ORTHOGRAPHIC, orthographic_scale=3)
        stage.add(cube(), floor, (0, 0, -3), 3).add(ball(12), glass(), (0, 0, 0.75), 0.4)
        stage.light(LampKind.POINT, 100, (0, 0, 4))
        return stage.runs(32, 4, FilmPass.CAUSTICS, max_depth=3)

    sharp, spread = caustic(diffuse(0.8)), caustic(wax(SubsurfaceMethod.BURLEY, 0.8, 1.0))
    assert spread.mean.max() < 0.6 * sharp.mean.max()
    assert_agree(spread.map(mean_colour), sharp.map(mean_colour), bias=0.02, ceiling=0.05)


def test_a_walk_that_ends_in_another_volume_is_in_that_volume():
    """The path enters in black ink and leaves in air, where the sky lights it."""
    stage = from_above(0.1, world=1.0).add(cube(), wax(color=1e-4, radius=1e4, roughness=0.0))
    stage.add(cube(), fog(1e-6, 1.0), (0, 0, 1), 0.5)
    assert_agree(stage.runs(32, size=8).map(mean_colour), np.exp(-0.5))


def test_the_furnace_holds_with_default_settings():
    stage = from_above(world=1.0).add(ball(8, smooth=False), wax(radius=(0.3, 0.2, 0.1)), scale=0.5)
    assert_agree(stage.runs_with_defaults(4, size=8).map(mean_colour), 1.0, bias=0.005)
