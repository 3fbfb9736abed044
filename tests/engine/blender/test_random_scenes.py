"""Whatever a file holds, F12 gives finite pixels or a clear error."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

bpy = pytest.importorskip("bpy")
from studio import build, every_pass, render

sizes = st.sampled_from([0.0, 1.0, 1.0, 1.0, -1.0, 0.3, 1e-6, 1e-25, 1e6, 1e11])
coordinates = sizes | st.floats(-2, 2, width=32) | st.sampled_from([1e25, math.nan, math.inf])
points = st.tuples(coordinates, coordinates, coordinates)
transforms = st.tuples(st.tuples(sizes, sizes, sizes), st.tuples(sizes, sizes, sizes))


def textured():
    material = build.material("BsdfPrincipled", Alpha=0.5, Anisotropic=1, Metallic=0.5)
    noise = build.add_node(material, "TexNoise").outputs["Color"]
    bent = build.add_node(material, "NormalMap", Color=noise).outputs[0]
    build.set_inputs(
        material.node_tree.nodes["Shader"], Normal=bent, Emission_Color=noise, Emission_Strength=1
    )
    return material


def gem():
    material = build.glass()
    material.seidel.medium = "DIAMOND"
    return material


meshes = st.fixed_dictionaries(
    {
        "vertices": st.lists(points, min_size=5, max_size=5),
        "faces": st.lists(
            st.lists(st.integers(0, 4), min_size=3, max_size=5, unique=True), max_size=5
        ),
        "material": st.sampled_from([build.diffuse, build.glossy, build.emission, gem, textured]),
        "is_smooth": st.booleans(),
        "is_shadow_catcher": st.booleans(),
        "places": st.lists(transforms, min_size=1, max_size=3),
    }
)
lamps = st.tuples(st.sampled_from(["POINT", "SPOT", "AREA", "SUN"]), sizes, sizes, transforms)


@settings(max_examples=80)
@given(
    st.lists(meshes, max_size=3),
    st.lists(lamps, max_size=3),
    st.sampled_from(["AUTO", "PATH", "PHOTON"]),
)
def test_degenerate_scenes_give_finite_pixels(meshes, lamps, integrator):
    build.new_scene((12, 9), world=(0.2, 0.2, 0.2))
    build.camera((0, -4, 3))
    build.place(build.plane(build.diffuse()), (0, 0, -1), 3)
    for mesh in meshes:
        data = build.mesh(mesh["material"](), mesh["vertices"], mesh["faces"])
        data.uv_layers.new()
        if mesh["is_smooth"]:
            data.shade_smooth()
        for at, scale in mesh["places"]:
            build.place(data, at, scale).is_shadow_catcher = mesh["is_shadow_catcher"]
    for kind, energy, size, (at, scale) in lamps:
        lamp = build.light(kind, energy, at)
        lamp.scale = scale
        setattr(lamp.data, {"AREA": "size", "SUN": "angle"}.get(kind, "shadow_soft_size"), size)
    layer = bpy.context.view_layer
    every_pass.switch_on(layer)
    layer.seidel.use_pass_caustics = layer.seidel.use_pass_denoising_data = True

    try:
        render.render(samples=2, integrator=integrator)
    except RuntimeError as error:
        assert re.match(r"Error: Light '[\w.]+' has", str(error))
        return
    for name, pixels in render.passes().items():
        assert np.isfinite(pixels).all(), name
