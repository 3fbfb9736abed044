"""The hair nodes on true curves, beside Cycles. The sheet of shaders has them on meshes."""

import pytest

bpy = pytest.importorskip("bpy")

from object_rig import hair_curves

from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture, mean_colour

FAIR = {"Color": (0.6, 0.4, 0.2)}
HUANG = {"model": "HUANG"}
# The node, its settings and its inputs.
CASES = {
    "Chiang": ("BsdfHairPrincipled", {}, FAIR),
    "varied melanin": (
        "BsdfHairPrincipled",
        {"parametrization": "MELANIN"},
        {"Melanin": 0.5, "Random_Color": 1, "Random_Roughness": 0.5},
    ),
    "Huang": ("BsdfHairPrincipled", HUANG, FAIR),
    "flat Huang": ("BsdfHairPrincipled", HUANG, FAIR | {"Aspect_Ratio": 0.4, "Offset": 0.1}),
    "Huang's lobes": (
        "BsdfHairPrincipled",
        HUANG | {"parametrization": "ABSORPTION"},
        {"Aspect_Ratio": 1, "Reflection": 2, "Transmission": 0.5, "Secondary_Reflection": 0.7},
    ),
    "reflection": ("BsdfHair", {}, {"Offset": 0.1}),
    "transmission": ("BsdfHair", {"component": "Transmission"}, {"Offset": 0.1}),
}
LIGHTS = {"front": (1, -2, 0.5), "back": (0.6, 2, 0.3)}
SAMPLES = {"sky": 32, "front": 512, "back": 128}


def tuft(kind, settings, inputs, world=(0, 0, 0), shape="RIBBONS"):
    scene = build.new_scene((32, 16), world)
    scene.cycles_curves.shape, scene.render.film_transparent = shape, True
    material = build.material(kind)
    node = material.node_tree.nodes["Shader"]
    for name, value in settings.items():
        setattr(node, name, value)
    build.set_inputs(node, **inputs)
    hair_curves(material, 600, 0.003)
    build.camera((0, -3.2, 1), (0, 0, 0.5))


@pytest.mark.parametrize(
    ("name", "light", "shape"),
    [
        *((name, "sky", "THICK") for name in CASES),
        *((name, "front", "RIBBONS") for name in ("Chiang", "Huang", "reflection")),
        *((name, "back", "RIBBONS") for name in CASES if name != "reflection"),
    ],
)
def test_a_tuft_is_as_bright_as_in_cycles(name, light, shape):
    tuft(*CASES[name], (1, 1, 1) if light == "sky" else (0, 0, 0), shape)
    if light != "sky":
        build.light("SUN", 3, LIGHTS[light], aim=(0, 0, 0), angle=0.4)
    ours, theirs = (
        render.runs(engine, SAMPLES[light], 4, max_depth=4).map(mean_colour)
        for engine in ("SEIDEL", "CYCLES")
    )
    assert_agree(ours, theirs, bias=0.03, ceiling=0.05)


@pytest.mark.parametrize("name", ["varied melanin", "flat Huang"])
def test_a_tuft_looks_as_in_cycles_with_default_settings(name):
    tuft(*CASES[name], world=(0.5, 0.5, 0.5))
    build.light("SUN", 1, LIGHTS["back"], aim=(0, 0, 0), angle=0.5)
    reference = render.runs_like_defaults("CYCLES", 256)
    assert_same_picture(render.runs_with_defaults(), reference, bias=0.02, ceiling=0.05)


@pytest.mark.parametrize("shape", ["RIBBONS", "THICK"])
def test_clear_hair_vanishes_in_a_white_furnace(shape):
    tuft("BsdfHairPrincipled", {}, {"Color": (1, 1, 1)}, (1, 1, 1), shape)
    bpy.context.scene.render.film_transparent = False
    assert_agree(Runs.of_rows(render.render("SEIDEL", 16, max_depth=128)), 1)
