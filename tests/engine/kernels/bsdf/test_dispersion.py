"""Dispersion keeps white light white, and puts each colour where Snell's law says."""

import colorsys
import math

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from seidel.engine.kernels.bsdf.dispersion import measured_ior
from seidel.engine.kernels.sampling.wavelengths import sample_wavelength, wavelength_response
from seidel.engine.scene.observer import build_observer
from studio import build, render
from studio.noise import Runs, assert_agree


def glass_of(medium):
    material = build.glass()
    material.seidel.medium = medium
    return material


def spectral_samples(material):
    """The medium's ior at equally likely wavelengths, and the colour of each."""
    number = material.seidel.bl_rna.properties["medium"].enum_items[material.seidel.medium].value
    spectrum = build_observer(np.eye(3))
    wavelengths = [sample_wavelength(spectrum, u) for u in (np.arange(1000) + 0.5) / 1000]
    indices = np.array([measured_ior(number, nm) for nm in wavelengths])
    return indices, np.array([wavelength_response(spectrum, nm) for nm in wavelengths])


def assert_white(pixels, **limits):
    for channel in Runs.of_rows(pixels).values.T:
        assert_agree(Runs(channel), 1, ceiling=0.01, **limits)


def test_a_diamond_in_a_white_furnace_is_neutral_and_loses_under_a_percent():
    scene = build.new_scene((32, 32), world=(1, 1, 1))
    build.place(build.brilliant(glass_of("DIAMOND")))
    build.camera((0, -0.6, 4), type="ORTHO", ortho_scale=1.35)  # The stone fills the frame.
    fixed = render.render("SEIDEL", 256, max_depth=scene.seidel.max_depth)
    for pixels in fixed, render.with_defaults():
        assert_white(pixels, bias=0.005)  # A few paths are still inside at the depth limit.


@pytest.mark.parametrize("abbe_number", [0, 20, 55, 1e6])
def test_ten_clear_slabs_in_a_white_furnace_stay_neutral(abbe_number):
    build.new_scene((16, 16), world=(1, 1, 1))
    material = build.glass()
    material.seidel.abbe_number = abbe_number
    for step in range(10):
        build.place(build.cube(material), (0, 0, -0.2 * step), (3, 3, 0.05))
    build.camera((0, -2, 4), lens=80)
    assert_white(render.render("SEIDEL", 256, max_depth=256))


APEX = math.radians(25)
MIDDLE_THICKNESS, THROW, SLIT_WIDTH, PIXELS = 0.5, 20.0, 0.03, 96


def place_wedge():
    """Flat on top at z = 0, and thicker towards +x. Returns each wavelength's slope and colour."""
    material = glass_of("SF11")
    corners = [
        (x, y, z)
        for x in (-1, 1)
        for y in (-1, 1)
        for z in (0, -MIDDLE_THICKNESS - x * math.tan(APEX))
    ]
    build.place(build.convex_hull(material, corners))
    indices, colours = spectral_samples(material)
    return np.tan(np.arcsin(indices * math.sin(APEX)) - APEX), colours


def check_spectrum(pixels, positions, colours):
    """`positions` are where the wavelengths belong, as fractions of the frame's width."""
    profile = pixels[..., :3].mean(axis=0)
    edges = (np.arange(PIXELS) + 1) / PIXELS
    expected = (positions < edges[:, None]) @ colours / len(colours)
    assert np.abs(profile.cumsum(axis=0) / profile.sum(axis=0) - expected).max() < 0.05

    violet, red = (int(positions[index] * PIXELS) for index in (20, -20))
    band = profile[violet : red : 1 if red > violet else -1]
    assert band.sum(axis=1).min() > 0.02 * band.sum(axis=1).max(), "the spectrum has a gap"
    hues = np.array([colorsys.rgb_to_hsv(*colour)[0] for colour in band])
    assert np.all(np.diff(hues) < 0.02)
    assert hues[0] > 0.66
    assert hues[-1] < 0.02


def test_a_slit_seen_through_a_flint_wedge_spreads_as_snell_says():
    build.new_scene((PIXELS, 4))
    slopes, colours = place_wedge()
    slit_x = (THROW - MIDDLE_THICKNESS) * (slopes[0] + slopes[-1]) / 2
    build.place(build.plane(build.emission()), (slit_x, 0, -THROW), (SLIT_WIDTH / 2, 1, 1))
    build.camera((0, 0, 1), type="ORTHO", ortho_scale=1.9).rotation_euler = (0, 0, 0)
    seen_at = (slit_x - (THROW - MIDDLE_THICKNESS) * slopes) / (1 - math.tan(APEX) * slopes)
    check_spectrum(render.render("SEIDEL", 1024, max_depth=3), 0.5 + seen_at / 1.9, colours)


def test_a_sunbeam_through_a_flint_wedge_lands_as_snell_says():
    build.new_scene((PIXELS, 4))
    slopes, colours = place_wedge()
    for side in (-1, 1):
        blade = build.plane(build.diffuse((0, 0, 0)))
        build.place(blade, (side * (15 + SLIT_WIDTH / 2), 0, 0.1), (15, 2, 1))
    build.light("SUN", 10, (0, 0, 5), angle=0)
    build.place(build.plane(build.diffuse()), (9, 0, -THROW), (2, 1, 1))
    landing = (THROW - MIDDLE_THICKNESS) * slopes
    middle = (landing[0] + landing[-1]) / 2
    build.camera((middle, 0, 1 - THROW), type="ORTHO", ortho_scale=1.6).rotation_euler = (0, 0, 0)
    check_spectrum(render.render("SEIDEL", 128), 0.5 + (landing - middle) / 1.6, colours)


def test_blue_light_focuses_nearer_than_red():
    """Foucault's test: half of a source's light passes a knife edge that stands at its focus."""
    scene = build.new_scene((8, 8))
    material, thickness, height = glass_of("N_BK7"), 0.1, 0.1
    # A cylindrical singlet of radius 1, flat towards the camera.
    angles = np.linspace(-0.2, 0.2, 81)
    arc = [(math.sin(a), y, 1 - math.cos(a) - thickness) for a in angles for y in (-1, 1)]
    curved = build.mesh(material, arc, [(i, i + 1, i + 3, i + 2) for i in range(0, 160, 2)])
    curved.shade_smooth()
    build.place(curved)
    build.place(build.plane(material))
    camera = build.camera((height, 0, 1), type="ORTHO", ortho_scale=0.001)
    camera.rotation_euler = (0, 0, 0)
    indices, colours = spectral_samples(material)
    bends = np.arcsin(indices * height) - math.asin(height)
    focus_z = 1 - math.sqrt(1 - height**2) - thickness - height / np.tan(bends)

    def focus_of(channel):
        return np.interp(0.5, colours[:, channel].cumsum() / len(colours), focus_z)

    def lit_share(channel, z):
        source = build.place(build.plane(build.emission(np.eye(3)[channel])), (1, 0, z))
        pixels = render.render("SEIDEL", 1024, max_depth=3)
        scene.collection.objects.unlink(source)
        # Two faces reflect the rest.
        return Runs.of_rows(pixels).map(lambda colour: colour[channel] / 0.917)

    red, blue = focus_of(0), focus_of(2)
    assert blue - red == pytest.approx(0.036, abs=0.004)
    for channel, z in (0, red), (2, blue):
        # The share is steep in z, and the foci above take the faceted lens for a true arc.
        assert_agree(lit_share(channel, z), 0.5, bias=0.04, ceiling=0.05)
    assert lit_share(0, (red + blue) / 2).mean > 0.85
    assert lit_share(2, (red + blue) / 2).mean < 0.05


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Principled has had dispersion since 5.3")
def test_principled_dispersion_is_its_abbe_number_over_its_scale(scene):
    from seidel.engine.blender.nodes import MaterialExporter

    sockets = {"Transmission_Dispersion_Scale": 0.5, "Transmission_Dispersion_Abbe_Number": 30}
    exporter = MaterialExporter()
    index = exporter.index_of(build.material("BsdfPrincipled", Transmission_Weight=1, **sockets))
    ((_, fields),) = exporter.descriptions[index].inputs
    assert fields["abbe_number"].data[0] == pytest.approx(60)
