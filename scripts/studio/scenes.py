"""Scenes that the examples show and the benchmarks time. Each replaces the open file."""

import math
from typing import Any

import numpy as np

from . import build

Size = tuple[int, int]


def principled(color: build.Triple, roughness: float, **inputs: Any) -> Any:
    return build.material("BsdfPrincipled", Base_Color=color, Roughness=roughness, **inputs)


def _moved(mesh: Any, move: Any) -> Any:
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", positions.ravel())
    mesh.vertices.foreach_set("co", move(positions).astype(np.float32).ravel())
    mesh.update()
    return mesh


def _ripples(points: np.ndarray, frequency: float, seed: int) -> np.ndarray:
    """A smooth random field of about unit size, as a column."""
    rng = np.random.default_rng(seed)
    phases = points @ rng.normal(size=(3, 16)) * frequency + rng.uniform(0, math.tau, 16)
    return np.sin(phases).sum(axis=1, keepdims=True) / math.sqrt(8)


def _pebble(finish: Any, seed: int) -> Any:
    return _moved(build.sphere(finish, 6), lambda at: at * (1 + 0.06 * _ripples(at, 2, seed)))


def box(size: Size) -> None:
    """A mirror ball and a glass ball between a red and a green wall, under a glowing panel."""
    build.new_scene(size)
    white, red, green = (0.72, 0.72, 0.7), (0.63, 0.07, 0.05), (0.14, 0.45, 0.09)
    walls = {
        (0, 0, -1): white,
        (0, 0, 1): white,
        (0, 1, 0): white,
        (-1, 0, 0): red,
        (1, 0, 0): green,
    }
    for at, color in walls.items():
        build.place(build.plane(build.diffuse(color)), at, aim=(0, 0, 0))
    build.place(build.plane(build.emission(strength=22)), (0, 0, 0.995), 0.25)
    build.place(build.sphere(build.glossy(), 5), (-0.45, 0.3, -0.649), 0.35)
    build.place(build.sphere(build.glass(), 5), (0.45, -0.3, -0.649), 0.35)
    build.camera((0, -3.75, 0), lens=50, sensor_fit="VERTICAL", sensor_height=36)


def prism(size: Size, medium: str = "SF11") -> None:
    """A thin beam of white light crosses a table, and a flint prism fans it out."""
    build.new_scene(size, world=(0.006, 0.006, 0.008))
    build.place(build.plane(build.diffuse((0.6, 0.6, 0.6))), scale=2)
    flint = build.glass(1.785)
    flint.seidel.medium = medium
    turns = math.pi / 2 + np.arange(3) * math.tau / 3
    corners = [(math.cos(turn), math.sin(turn), z) for turn in turns for z in (0, 1.6)]
    build.place(build.convex_hull(flint, corners), (0, 0, 1e-4), 0.04)
    beam = {"shape": "RECTANGLE", "size": 0.003, "size_y": 0.055, "spread": 0.006}
    build.light("AREA", 0.012, (-0.182, -0.098, 0.055), (-0.014, 0.012, 0.028), **beam)
    build.light("AREA", 0.35, (-0.2, 0.5, 0.5), (0, 0, 0), size=0.5)
    build.camera((0.05, -0.42, 0.36), (0.055, -0.04, 0), lens=50)


def pool(size: Size) -> None:
    """Sunlight focused by ripples onto a floor that is seen through the same ripples."""
    build.new_scene(size, world=(0.1, 0.15, 0.25))
    build.place(build.plane(build.diffuse((0.35, 0.6, 0.7))), scale=4)
    water = build.plane(build.glass(1.33), 300)
    _moved(water, lambda at: at + 0.0011 * _ripples(at, 45, 4) * (0, 0, 1)).shade_smooth()
    build.place(water, (0, 0, 1), 4)
    build.place(build.sphere(principled((0.8, 0.2, 0.1), 0.5)), (0.3, 0.2, 0.25), 0.25)
    build.light("SUN", 4, (1, -0.6, 3), (0, 0, 0), angle=0.03)
    build.camera((0, -2.6, 3.2), (0, 0, 0.3), lens=45)


def room(size: Size) -> None:
    """Daylight through two windows, on diffuse walls and a bust of 160,000 triangles."""
    build.new_scene(size, world=(2.5, 2.8, 3.3))
    plaster = build.cube(build.diffuse((0.75, 0.72, 0.66)))
    blocks = [((0, 0, z), (3, 3, 0.05)) for z in (-0.05, 2.85)]
    blocks += [((x, 0, 1.4), (0.05, 3, 1.5)) for x in (-3, 3)] + [((0, -3, 1.4), (3, 0.05, 1.5))]
    blocks += [((x, 3, 1.4), (0.55, 0.1, 1.5)) for x in (-2.5, 0, 2.5)]
    blocks += [
        ((0, 3, 0.4), (3, 0.12, 0.5)),
        ((0, 3, 2.6), (3, 0.12, 0.3)),
        ((0.6, 0.8, 0.4), (0.3, 0.3, 0.4)),
    ]
    for at, half_size in blocks:
        build.place(plaster, at, half_size)
    for seed, at in enumerate([(0.6, 0.8, 1.15), (-1.2, 1.4, 0.35)]):
        clay = build.sphere(build.diffuse((0.6, 0.3, 0.2)), 7)
        build.place(
            _moved(clay, lambda p, seed=seed: p * (1 + 0.1 * _ripples(p, 4, seed))), at, 0.35
        )
    build.light("SUN", 6, (-1, 4, 3), (0, 0, 0), angle=0.02)
    build.camera((2.3, -2.5, 1.4), (-0.4, 1.6, 1.1), lens=24)


def product(size: Size) -> None:
    """Glazed, lacquered and brushed things on a backdrop, between three softboxes."""
    build.new_scene(size, world=(0.03, 0.03, 0.03))
    backdrop = build.plane(principled((0.7, 0.7, 0.72), 0.6), 40)
    _moved(
        backdrop, lambda at: at + np.maximum(at[:, 1:2] - 0.2, 0) ** 2 * (0, 0, 2)
    ).shade_smooth()
    build.place(backdrop, scale=2)
    finishes = [
        principled((0.5, 0.02, 0.03), 0.4, Coat_Weight=1, Coat_Roughness=0.03),
        principled((0.9, 0.9, 0.92), 0.3, Metallic=1),
        principled((0.85, 0.85, 0.8), 0.12),
    ]
    for index, finish in enumerate(finishes):
        at = 0.42 * (index - 1), 0.12 * (index % 2), 0.22
        build.place(_pebble(finish, index), at, (0.16, 0.16, 0.22))
    for energy, at, side in (
        (22, (-1.1, -0.7, 1), 1.1),
        (7, (1.2, -0.5, 0.7), 0.9),
        (9, (0, 0.3, 1.5), 0.7),
    ):
        build.light("AREA", energy, at, (0, 0, 0.2), size=side)
    build.camera((0, -2.3, 0.7), (0, 0, 0.2), lens=60)


def jewels(size: Size) -> None:
    """Gold, chrome and paint on a dark glossy table, under three emissive panels."""
    build.new_scene(size, world=(0.01, 0.01, 0.01))
    build.place(build.plane(principled((0.05, 0.05, 0.055), 0.25)), scale=4)
    build.place(build.plane(build.diffuse((0.6, 0.6, 0.6))), (0, 2, 2), 4, (math.pi / 2, 0, 0))
    finishes = [
        principled((1, 0.77, 0.34), 0.2, Metallic=1),
        principled((0.02, 0.1, 0.5), 0.35, Coat_Weight=1),
        principled((0.9, 0.9, 0.9), 0.05, Metallic=1),
    ]
    for index, finish in enumerate(finishes):
        build.place(_pebble(finish, index), (0.4 * (index - 1), 0.15 * (index % 2), 0.17), 0.15)
    for strength, at, half_size in (
        (12, (-1.4, -0.8, 1.2), (0.5, 0.5, 1)),
        (5, (1.5, -0.4, 0.8), (0.2, 0.7, 1)),
        (8, (0, 0.6, 1.8), (0.8, 0.2, 1)),
    ):
        build.place(build.plane(build.emission(strength=strength)), at, half_size, aim=(0, 0, 0.15))
    build.camera((0, -2.5, 0.7), (0, 0, 0.15), lens=60)


def _mix_in(material: Any, kind: str, share: Any, **inputs: Any) -> Any:
    """Gives a share of a material to another shader."""
    output, both = material.node_tree.nodes["Output"], build.add_node(material, "MixShader")
    sources = (
        output.inputs[0].links[0].from_socket,
        build.add_node(material, kind, **inputs).outputs[0],
    )
    for source, socket in zip(sources, both.inputs[1:], strict=True):
        material.node_tree.links.new(source, socket)
    build.set_inputs(both, **{both.inputs[0].name: share})
    build.set_inputs(output, Surface=both.outputs[0])
    return material


def _leaf() -> Any:
    green = principled((0.08, 0.25, 0.04), 0.45)
    return _mix_in(green, "BsdfTranslucent", 0.5, Color=(0.3, 0.5, 0.05))


def _plant(crown: Any, rng: np.random.Generator) -> None:
    trunk = build.cube(build.diffuse((0.2, 0.13, 0.08)))
    for x, y in rng.uniform((-20, 0), (20, 40), (200, 2)):
        build.place(crown, (x, y, 3), rng.uniform(0.9, 1.4), (0, 0, rng.uniform(0, 6)))
        build.place(trunk, (x, y, 1.4), (0.08, 0.08, 1.4))
    build.place(build.plane(build.diffuse((0.2, 0.22, 0.1))), scale=80)
    build.light("SUN", 5, (3, 1, 4), (0, 0, 0), angle=0.01)
    build.camera((0, -4, 1.7), (0, 10, 2.2), lens=30)


def grove(size: Size) -> None:
    """Two hundred instances of a crown of 8,000 translucent leaves, in the sun."""
    build.new_scene(size, world=(0.35, 0.5, 0.8))
    rng = np.random.default_rng(0)
    centres = (
        np.repeat(rng.normal(size=(40, 3)) * 0.55, 200, axis=0) + rng.normal(size=(8000, 3)) * 0.16
    )
    corners = centres[:, None] + rng.normal(size=(8000, 3, 3)) * 0.04
    crown = build.mesh(
        _leaf(), corners.reshape(-1, 3).tolist(), np.arange(24000).reshape(-1, 3).tolist()
    )
    _plant(crown, rng)


def copse(size: Size) -> None:
    """As `grove`, with each crown made of 900 cards that an image cuts leaves out of."""
    build.new_scene(size, world=(0.35, 0.5, 0.8))
    rng, leaf = np.random.default_rng(0), _leaf()
    texels = np.dstack(np.mgrid[0:1:128j, 0:1:128j])[:, :, None]
    is_gap = np.linalg.norm(texels - rng.uniform(0.15, 0.85, (9, 2)), axis=3).min(axis=2) > 0.12
    gaps = build.add_node(leaf, "TexImage")
    gaps.image = build.image(np.dstack([is_gap] * 3))
    _mix_in(leaf, "BsdfTransparent", gaps.outputs["Color"])
    centres = np.repeat(rng.normal(size=(30, 3)) * 0.6, 30, axis=0)
    centres += rng.normal(size=centres.shape) * 0.2
    square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    sides = np.linalg.qr(rng.normal(size=(900, 3, 3)))[0][:, :2] * 0.4
    corners = centres[:, None] + (square - 0.5) @ sides
    crown = build.mesh(
        leaf, corners.reshape(-1, 3).tolist(), np.arange(3600).reshape(-1, 4).tolist()
    )
    crown.uv_layers.new().uv.foreach_set("vector", np.tile(square.ravel(), 900))
    _plant(crown, rng)


def lanterns(size: Size) -> None:
    """A ball in focus before a wall and 150 small coloured bulbs that are not."""
    build.new_scene(size, world=(0.003, 0.004, 0.008))
    rng = np.random.default_rng(1)
    build.place(build.plane(build.diffuse((0.3, 0.28, 0.25))), scale=30)
    build.place(build.cube(build.diffuse((0.5, 0.35, 0.25))), (0, 16, 3), (12, 0.2, 3))
    bulbs = [
        build.sphere(build.emission(c, 150), 2)
        for c in [(1, 0.5, 0.15), (0.3, 0.6, 1), (1, 0.2, 0.2)]
    ]
    for index, at in enumerate(rng.uniform((-5, 6, 1.2), (5, 15, 4), (150, 3))):
        build.place(bulbs[index % 3], at, 0.02)
    build.place(build.sphere(principled((0.8, 0.6, 0.4), 0.4), 5), (0.1, 0, 1.45), 0.1)
    build.light("AREA", 6, (-0.7, -0.8, 2), (0.1, 0, 1.45), size=0.4)
    lens = build.camera((0, -1, 1.5), (0, 0, 1.55), lens=50).data
    lens.dof.use_dof, lens.dof.aperture_fstop = True, 1.4
