"""Twelve node materials under a Sky Texture, rendered by Seidel and by Cycles."""

from typing import Any

import bpy
import numpy as np

from studio import ROOT, build, render

PATTERNS: list[tuple[str, dict[str, Any]]] = [
    ("TexChecker", {"Scale": 4}),
    ("TexNoise", {"Detail": 6, "Distortion": 1.5}),
    ("TexVoronoi", {"Scale": 6}),
    ("TexWave", {"Scale": 1.5, "Distortion": 8}),
    ("TexMagic", {"Scale": 3}),
    ("TexBrick", {"Scale": 2.5}),
]


def painted(kind: str, inputs: dict[str, Any]) -> Any:
    material = build.material("BsdfPrincipled", Roughness=0.35)
    color = build.add_node(material, kind, **inputs).outputs["Color"]
    build.set_inputs(material.node_tree.nodes["Shader"], Base_Color=color)
    return material


def embossed(kind: str, inputs: dict[str, Any]) -> Any:
    material = build.material("BsdfPrincipled", Metallic=1, Roughness=0.3)
    height = build.add_node(material, kind, **inputs).outputs[0]
    ramp = build.add_node(material, "ValToRGB")
    material.node_tree.links.new(height, ramp.inputs[0])
    dark, light = ramp.color_ramp.elements
    dark.color, light.color = (0.6, 0.2, 0.08, 1), (1, 0.8, 0.4, 1)
    bump = build.add_node(material, "Bump", Height=height, Distance=0.03)
    shader = material.node_tree.nodes["Shader"]
    build.set_inputs(shader, Base_Color=ramp.outputs[0], Normal=bump.outputs[0])
    return material


def main() -> None:
    scene = build.new_scene((720, 250))
    sky = build.add_node(scene.world, "TexSky")
    sky.sun_elevation, sky.sun_rotation, sky.sun_size = 0.7, 4, 0.5
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=sky.outputs[0], Strength=0.03)
    build.place(build.plane(build.diffuse((0.3, 0.3, 0.3))), scale=50)
    for column, pattern in enumerate(PATTERNS):
        for row, finish in enumerate((embossed, painted)):
            build.place(build.sphere(finish(*pattern), 5), (2.3 * column - 5.75, 3.2 * row, 1))
    build.camera((0, -22, 21), aim=(0, 1.6, 0.9), lens=72)
    ours, theirs = (render.render(engine, 24, max_depth=4) for engine in ("SEIDEL", "CYCLES"))
    pair = np.vstack([theirs, ours])
    scene.render.image_settings.file_format = "JPEG"
    scene.render.image_settings.color_depth = "8"
    build.image(pair).save_render(str(ROOT / "docs/images/nodes.jpg"), scene=bpy.context.scene)


if __name__ == "__main__":
    main()
