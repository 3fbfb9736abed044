"""Each BSDF node, and glass that is not a plain closed solid, beside Cycles."""

import pytest

bpy = pytest.importorskip("bpy")
from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture

ORANGE, BLUE = (0.8, 0.4, 0.1), (0.3, 0.6, 0.9)
THIN_FILM = {"Thin_Film_Thickness": 350, "Thin_Film_IOR": 1.8}
BRUSHED = {"Color": ORANGE, "Roughness": 0.45, "Anisotropy": 0.6, "Rotation": 0.15}
CLEAR = {"Base_Color": BLUE, "Transmission_Weight": 1}
COAT = {"Coat_Weight": 1, "Coat_Roughness": 0.3}
LEANING = {"Normal": (0.5, 0.2, 0.8)}
# A node and its inputs. Names in lower case are properties of the node.
SURFACES = {
    "Oren-Nayar": ("Diffuse", {"Color": ORANGE, "Roughness": 1}),
    "leaning diffuse": ("Diffuse", LEANING),
    "translucent": ("Translucent", {"Color": ORANGE}),
    "transparent": ("Transparent", {"Color": BLUE}),
    "mirror": ("Anisotropic", {"Color": ORANGE, "Roughness": 0}),
    "leaning mirror": ("Anisotropic", {"Roughness": 0} | LEANING),
    "glossy": ("Anisotropic", {"Color": ORANGE, "Roughness": 0.8}),
    "brushed GGX": ("Anisotropic", BRUSHED | {"distribution": "GGX"}),
    "Beckmann": ("Anisotropic", BRUSHED | {"distribution": "BECKMANN", "Anisotropy": -0.4}),
    "Ashikhmin-Shirley": ("Anisotropic", BRUSHED | {"distribution": "ASHIKHMIN_SHIRLEY"}),
    "glass": ("Glass", {"Color": BLUE, "Roughness": 0}),
    "rough glass": ("Glass", {"Color": BLUE, "Roughness": 0.5}),
    "Beckmann glass": ("Glass", {"Roughness": 0.3, "distribution": "BECKMANN"}),
    "iridescent glass": ("Glass", {"Roughness": 0} | THIN_FILM),
    "refraction": ("Refraction", {"Color": ORANGE, "Roughness": 0}),
    "rough refraction": ("Refraction", {"Roughness": 0.4, "distribution": "GGX"}),
    "F82 metal": ("Metallic", {"Base_Color": ORANGE, "Edge_Tint": BLUE, "Anisotropy": 0.7}),
    "conductor": ("Metallic", {"fresnel_type": "PHYSICAL_CONDUCTOR", "IOR": (0.2, 0.5, 1.4)}),
    "iridescent conductor": ("Metallic", {"fresnel_type": "PHYSICAL_CONDUCTOR"} | THIN_FILM),
    "sheen": ("Sheen", {"Color": ORANGE}),
    "velvet": ("Sheen", {"distribution": "ASHIKHMIN", "Roughness": 0.7}),
    "plastic": ("Principled", {"Base_Color": ORANGE}),
    "black plastic": ("Principled", {"Base_Color": (0, 0, 0), "distribution": "GGX"}),
    "tinted": ("Principled", {"Base_Color": BLUE, "Specular_Tint": ORANGE, "IOR": 2.5}),
    "no specular": ("Principled", {"Specular_IOR_Level": 0, "Diffuse_Roughness": 1}),
    "brushed metal": ("Principled", {"Metallic": 1, "Anisotropic": 1, "Anisotropic_Rotation": 0.3}),
    "half metal": ("Principled", {"Base_Color": ORANGE, "Metallic": 0.5, "Alpha": 0.6}),
    "frosted": ("Principled", CLEAR),
    "clear": ("Principled", CLEAR | {"Roughness": 0}),
    "frosted wall": ("Principled", CLEAR | {"Thin_Wall": True}),
    "clear wall": ("Principled", CLEAR | {"Thin_Wall": True, "Roughness": 0}),
    "paper": ("Principled", {"Thin_Wall": True, "Subsurface_Weight": 1}),
    "coat": ("Principled", COAT | {"Coat_Tint": BLUE}),
    "coat over leaning": ("Principled", COAT | LEANING | {"Base_Color": (0.05,) * 3}),
    "cloth": ("Principled", {"Base_Color": (0.1,) * 3, "Sheen_Weight": 1, "Sheen_Tint": ORANGE}),
    "thin film": ("Principled", {"Base_Color": (0, 0, 0)} | THIN_FILM),
    "glow": ("Principled", COAT | {"Emission_Color": ORANGE, "Emission_Strength": 1}),
}


def surface(kind, settings):
    material = build.material(f"Bsdf{kind}")
    node = material.node_tree.nodes["Shader"]
    for name, value in settings.items():
        if name.islower():
            setattr(node, name, value)
    for name, value in settings.items():
        if name == "Normal":
            value = build.add_node(material, "CombineXYZ", **dict(zip("XYZ", value, strict=True)))
            build.set_inputs(node, Normal=value.outputs[0])
        elif not name.islower():
            build.set_inputs(node, **{name: value})
    return material


def is_in_this_blender(kind, settings):
    if kind == "Metallic" and bpy.app.version < (4, 3):
        return False
    if "Thin_Film_IOR" in settings and bpy.app.version < (5, 0):
        return False  # Earlier thin films are for dielectrics only, with a coarser spectrum.
    if "Normal" in settings and bpy.app.version < (5, 0):
        return False  # Earlier Cycles softens the shadows of bumps by another curve.
    inputs = {
        socket.name.replace(" ", "_") for socket in surface(kind, {}).node_tree.nodes[0].inputs
    }
    return all(name.islower() or name in inputs for name in settings)


def assert_matches_cycles(samples, bias=render.BIAS_FROM_CYCLES):
    pixels = render.runs("SEIDEL", 2 * samples, integrator="PATH")
    assert_same_picture(pixels, render.runs("CYCLES", samples), bias=bias)


@pytest.mark.parametrize("name", SURFACES)
def test_a_surface_matches_cycles(name):
    build.new_scene((32, 32), world=(0.1, 0.15, 0.2))
    if not is_in_this_blender(*SURFACES[name]):
        pytest.skip("this Blender's Cycles lacks the surface, or has an older model of it")
    build.place(build.sphere(surface(*SURFACES[name])))
    build.light("SUN", 3, (2, 1, 2), (0, 0, 0), angle=1.0)
    build.light("SUN", 2, (-1, 0.5, -2), (0, 0, 0), angle=1.0, color=(1, 0.7, 0.5))
    build.camera((0, -1, 4), type="ORTHO", ortho_scale=1.9)
    assert_matches_cycles(96)


@pytest.mark.parametrize("roughness", [0, 0.3])
@pytest.mark.parametrize("facing", [1, -1], ids=["front", "back"])
def test_a_one_sheet_window_matches_cycles(roughness, facing):
    build.new_scene((32, 32), world=(0.2, 0.2, 0.2))
    build.place(build.plane(build.glass(roughness=roughness)), rotation=(0, (1 - facing) * 1.57, 0))
    build.place(build.plane(build.emission(ORANGE)), (0, 0.5, -1), 0.7)
    build.camera((0, -1.5, 2), lens=35)
    assert_matches_cycles(64)


@pytest.mark.parametrize("roughness", [0, 0.3])
def test_a_lamp_inside_glass_matches_cycles(roughness):
    build.new_scene((32, 32))
    build.place(build.sphere(build.glass(roughness=roughness)), (0, 0, 1.1))
    build.place(build.sphere(build.emission(strength=3), 2), (0, 0, 1.1), 0.55)
    build.place(build.plane(build.diffuse()), scale=5)
    build.camera((0, -5, 3), (0, 0, 0.5))
    assert_matches_cycles(256)


def test_a_coarse_smooth_glass_ball_vanishes_in_a_white_furnace_as_well_as_in_cycles():
    """Its tilted normals trap a few rays for ever, in either engine."""
    build.new_scene((32, 32), world=(1, 1, 1))
    build.place(build.sphere(build.glass(), 2))
    build.camera((0, -1, 4), type="ORTHO", ortho_scale=2)
    ours, cycles = (
        render.render(e, 64, max_depth=256)[..., :3].mean() for e in ("SEIDEL", "CYCLES")
    )
    assert max(cycles, 0.99) < ours < 1.002


@pytest.mark.parametrize("roughness", [0.3, 0.8])
def test_a_rough_glass_ball_vanishes_in_a_white_furnace(roughness):
    build.new_scene((16, 16), world=(1, 1, 1))
    build.place(build.sphere(build.glass(roughness=roughness)))
    build.camera((0, -1, 4), type="ORTHO", ortho_scale=1.4)
    pixels = render.render("SEIDEL", 256, max_depth=256)
    assert_agree(Runs.of_rows(pixels), 1, ceiling=0.01)


def test_a_lamp_lights_a_floor_through_a_thin_wall_as_in_cycles():
    build.new_scene((32, 32))
    settings = CLEAR | {"Thin_Wall": True, "Roughness": 0}
    if not is_in_this_blender("Principled", settings):
        pytest.skip("this Blender has no Thin Wall")
    build.place(build.plane(surface("Principled", settings)), (0, 0, 0.5), 3)
    build.place(build.plane(build.diffuse()), scale=3)
    build.light("POINT", 100, (1, 0, 2), shadow_soft_size=0)
    build.camera((0, -2, 5))
    assert_matches_cycles(32)


def test_surfaces_of_each_kind_match_cycles_with_default_settings():
    build.new_scene((48, 32), world=(0.1, 0.15, 0.2))
    for place, name in enumerate(["Oren-Nayar", "mirror", "rough glass", "coat", "cloth", "clear"]):
        at = place % 3 - 1, place // 3 - 0.5, 0
        build.place(build.sphere(surface(*SURFACES[name])), at, 0.48)
    build.light("SUN", 3, (2, 1, 2), (0, 0, 0), angle=1.0)
    build.camera((0, -1, 4), type="ORTHO", ortho_scale=3)
    render.assert_defaults_match_cycles(256)
