"""Pictures for docs/materials.md: a row of surfaces, and one cut in four media."""

import math

import numpy as np

from studio import build, render

SAMPLES = 128
SURFACES = (
    ("BsdfPrincipled", {"Base_Color": (0.6, 0.03, 0.02), "Coat_Weight": 1}),
    ("BsdfPrincipled", {"Base_Color": (0.95, 0.7, 0.3), "Metallic": 1, "Anisotropic": 0.9}),
    ("BsdfPrincipled", {"Base_Color": (0.02, 0.03, 0.2), "Roughness": 1, "Sheen_Weight": 1}),
    (
        "BsdfPrincipled",
        {
            "Base_Color": (0, 0, 0),
            "Roughness": 0.2,
            "Thin_Film_Thickness": 380,
            "Thin_Film_IOR": 2.2,
        },
    ),
    ("BsdfGlass", {"Color": (0.7, 0.95, 0.8), "Roughness": 0.05}),
)
MEDIA = ("N_BK7", "SAPPHIRE", "DIAMOND", "MOISSANITE")


def surfaces() -> None:
    build.new_scene((800, 200), world=(0.15, 0.16, 0.18))
    build.place(build.plane(build.diffuse((0.3, 0.3, 0.3))), scale=40)
    for index, (node, inputs) in enumerate(SURFACES):
        build.place(build.sphere(build.material(node, **inputs), 5), (2.4 * (index - 2), 0, 1))
    build.light("AREA", 1500, (-5, -5, 8), (0, 0, 0), size=9)
    build.light("AREA", 600, (6, 4, 6), (0, 0, 0), size=7)
    build.camera((0, -24, 10), (0, 0, 0.9), lens=75)
    render.render("SEIDEL", SAMPLES)
    render.save_picture("docs/images/surfaces.jpg")


def spotted_sky() -> np.ndarray:
    latitude = np.linspace(-0.5, 0.5, 256)[:, None, None] * math.pi
    longitude = np.linspace(0, 1, 512)[:, None] * math.tau
    lamps = (np.cos(14 * latitude) * np.cos(9 * longitude) > 0.8) & (abs(latitude - 0.8) < 0.66)
    return np.repeat(0.004 + 0.08 * np.maximum(np.sin(2 * latitude), 0) + 5.0 * lamps, 3, axis=2)


def media() -> None:
    scene = build.new_scene((800, 220))
    for index, medium in enumerate(MEDIA):
        material = build.glass()
        material.seidel.medium = medium
        build.place(
            build.brilliant(material), (2.2 * (index - 1.5), 0, 0), rotation=(0.2, 0.1, 0.3)
        )
    # Fire shows where a facet finds the edge of a lamp, so the sky holds many small ones.
    sky = build.add_node(scene.world, "TexEnvironment")
    sky.image = build.image(spotted_sky())
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=sky.outputs[0])
    build.camera((0, 0, 16), lens=64).rotation_euler = (0, 0, 0)
    render.render("SEIDEL", SAMPLES // 2, max_depth=64)
    render.save_picture("docs/images/media.jpg")


def main() -> None:
    surfaces()
    media()


if __name__ == "__main__":
    main()
