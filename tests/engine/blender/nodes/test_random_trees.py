"""No tree, however senseless, crashes a render or leaves a pixel that is not a number."""

import contextlib

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from hypothesis import given, settings
from hypothesis import strategies as st

from seidel.engine.blender.nodes.table import NODES
from studio import build, render

EXTREMES = [0, 1, -1, 0.5, 1e-30, -1e-7, 1e6, -3e38, 3e38]
KINDS = sorted(kind for kind in NODES if hasattr(bpy.types, f"ShaderNode{kind}"))
KINDS.remove("TexSky")  # Slow to bake, and then an image like any other.


def scramble(node, image, rng):
    for name, prop in node.bl_rna.properties.items():
        if name not in bpy.types.ShaderNode.bl_rna.properties and prop.type == "ENUM":
            with contextlib.suppress(TypeError):  # An item that this editor does not offer.
                setattr(node, name, rng.choice(prop.enum_items.keys()))
    if hasattr(node, "image"):
        node.image = image
    for socket in node.inputs:
        if socket.type in ("VALUE", "VECTOR", "RGBA") and rng.random() < 0.4:
            socket.default_value = rng.choice(EXTREMES, np.shape(socket.default_value)).tolist()


def grow(owner, image, rng):
    tree = build.node_tree(owner)
    outputs = {True: [], False: []}  # By whether they are shaders.
    output = tree.get_output_node("ALL")
    grown = [build.add_node(owner, kind) for kind in [*rng.choice(KINDS, 14), "AddShader"]]
    for node in [*grown, output]:
        if node != output:
            scramble(node, image, rng)
        for socket in node.inputs:
            choices = outputs[socket.type == "SHADER"] or outputs[False]
            if socket.enabled and choices and (socket.type == "SHADER" or rng.random() < 0.4):
                tree.links.new(choices[-min(rng.geometric(0.3), len(choices))], socket)
        for socket in node.outputs:
            if socket.enabled:
                outputs[socket.type == "SHADER"].append(socket)


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_random_trees_render_to_finite_pixels(seed):
    rng = np.random.default_rng(seed)
    scene = build.new_scene((32, 32))
    image = build.image(rng.choice([*EXTREMES, np.nan, np.inf], (2, 3, 4)))
    grow(scene.world, image, rng)
    shapes = (build.sphere(None, 1), build.cube(None), build.brilliant(None))
    for index in range(16):
        material = build.diffuse()
        grow(material, image, rng)
        shape = shapes[index % 3].copy()
        shape.materials[0] = material
        build.place(shape, (index % 4 - 1.5, index // 4 - 1.5, 0), 0.45)
    build.light("POINT", 100, (0, 0, 3))
    build.camera((0, -1, 6))
    assert np.isfinite(render.render("SEIDEL", 2, max_depth=4)).all()
