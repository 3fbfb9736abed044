"""What a texture adds to each shaded point, beside Cycles, and how long materials take to export.

The first table is CPU time through F12, on a glowing plane that fills the frame, less that of the
same plane in one colour.
"""

import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from seidel.engine.blender.nodes import MaterialExporter
from seidel.engine.scene.materials.tables import build_shading
from studio import build, render

# In a larger frame Seidel splits the samples of noisy pixels, and so shades more points.
SIDE, FEW_SAMPLES, MANY_SAMPLES = 88, 4, 132


def node(material: Any, kind: str, output: int = 0, **named: Any) -> Any:
    """Arguments in lower case are settings, and the others inputs."""
    made = build.add_node(material, kind, **{k: v for k, v in named.items() if not k.islower()})
    for name in filter(str.islower, named):
        setattr(made, name, named[name])
    return made.outputs[output]


def picture(side: int, is_float: bool = False) -> Any:
    image = bpy.data.images.new("Picture", side, side, float_buffer=is_float)
    image.generated_type = "COLOR_GRID"
    return image


def marble(material: Any) -> Any:
    veins = node(material, "TexWave", Distortion=6, Vector=node(material, "TexNoise", 1))
    return node(material, "HueSaturation", Color=node(material, "ValToRGB", Fac=veins))


TEXTURES: dict[str, Callable[[Any], Any]] = {
    "one colour": lambda m: (0.5, 0.5, 0.5),
    "checker": lambda m: node(m, "TexChecker"),
    "image, 8-bit sRGB": lambda m: node(m, "TexImage", image=picture(512)),
    "image, float": lambda m: node(m, "TexImage", image=picture(512, True)),
    "environment": lambda m: node(m, "TexEnvironment", image=picture(512, True)),
    "noise": lambda m: node(m, "TexNoise"),
    "voronoi": lambda m: node(m, "TexVoronoi"),
    "voronoi, smooth": lambda m: node(m, "TexVoronoi", feature="SMOOTH_F1"),
    "bump of noise": lambda m: node(m, "Bump", Height=node(m, "TexNoise")),
    "normal map": lambda m: node(m, "NormalMap", Color=node(m, "TexImage", image=picture(512))),
    "marble, 4 nodes": marble,
}


def cpu_seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def nanoseconds_per_sample(engine: str) -> float:
    def seconds(samples: int) -> float:
        render.configure(engine, samples, max_depth=1, integrator="PATH")
        return min(cpu_seconds(bpy.ops.render.render) for _ in range(2))

    extra = seconds(MANY_SAMPLES) - seconds(FEW_SAMPLES)
    return extra / (MANY_SAMPLES - FEW_SAMPLES) / SIDE**2 * 1e9


def glowing(texture: Callable[[Any], Any]) -> Any:
    material = build.emission()
    material.cycles.emission_sampling = "NONE"
    build.set_inputs(material.node_tree.nodes["Shader"], Color=texture(material))
    return material


def time_textures() -> None:
    print(f"{'ns for each point':24}{'Seidel':>8}{'Cycles':>8}")
    plain = None
    for name, texture in TEXTURES.items():
        build.new_scene((SIDE, SIDE))
        build.place(build.plane(glowing(texture)))
        build.camera((0, -0.1, 2))
        times = np.array([nanoseconds_per_sample(engine) for engine in ("SEIDEL", "CYCLES")])
        if plain is None:
            plain = times
        else:
            print(f"{name:24}" + "".join(f"{each:8.0f}" for each in times - plain))


def export_seconds(materials: list[Any]) -> float:
    def export() -> None:
        exporter = MaterialExporter()
        for material in materials:
            exporter.index_of(material)
        build_shading(exporter.descriptions)

    return cpu_seconds(export)


def time_exports() -> None:
    build.new_scene()
    large = picture(4096)
    len(large.pixels)  # Has Blender draw it now, which is not part of the export.
    cases = {
        "1,000 plain materials": [build.material("BsdfPrincipled") for _ in range(1000)],
        "100 marbles": [glowing(marble) for _ in range(100)],
        "a 4096 x 4096 image": [glowing(lambda m: node(m, "TexImage", image=large))],
        "a sky": [glowing(lambda m: node(m, "TexSky"))],
    }
    print(f"\n{'seconds to export':24}")
    for name, materials in cases.items():
        print(f"{name:24}{export_seconds(materials):8.2f}")


def main() -> None:
    time_textures()
    time_exports()


if __name__ == "__main__":
    main()
