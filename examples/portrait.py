"""The picture for docs/hair.md: skin and fur against the light, through an 85 mm lens."""

import bmesh
import bpy
import numpy as np

from studio import build
from studio.sheets import photograph, save_sheet

HEAD_M = 0.1  # Blender's monkey is about two units wide.
STRANDS, STRAND_POINTS = 60_000, 6


def head() -> bpy.types.Object:
    skin = build.material(
        "BsdfPrincipled",
        Base_Color=(0.75, 0.48, 0.36),
        Roughness=0.45,
        Subsurface_Weight=1,
        Subsurface_Scale=0.006,
    )
    eye = build.material("BsdfPrincipled", Base_Color=(0.03, 0.012, 0.005), Roughness=0.05)
    mesh, model = build.mesh(skin, [], []), bmesh.new()
    mesh.materials.append(eye)
    bmesh.ops.create_monkey(model)
    for face in model.faces:
        face.smooth = True
        x, y, z = face.calc_center_median()
        face.material_index = int(np.hypot(abs(x) - 0.35, z - 0.24) < 0.125 and y < -0.7)
    model.to_mesh(mesh)
    obj = build.place(mesh, scale=HEAD_M, rotation=(0.05, 0.08, 0.4))
    modifier = obj.modifiers.new("Smooth", "SUBSURF")
    modifier.levels = modifier.render_levels = 3
    return obj


def roots_on(obj: bpy.types.Object, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points and normals all over the head but for the face and the ears, in its own space."""
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    faces = np.array([(*face.center, *face.normal, face.area) for face in mesh.polygons])
    x, y, z = faces[:, :3].T
    is_furry = (abs(x) < 0.8) & ((y > -0.42) | (z > 0.78))
    weights = faces[:, 6] * is_furry
    chosen = faces[rng.choice(len(faces), STRANDS, p=weights / weights.sum())]
    normals = chosen[:, 3:6]
    return chosen[:, :3] + np.cross(normals, rng.normal(0, 0.015, (STRANDS, 3))), normals


def fur(obj: bpy.types.Object) -> None:
    rng = np.random.default_rng(1)
    roots, normals = roots_on(obj, rng)
    lengths = np.interp(roots[:, 2], (-0.5, 0.9), (0.12, 0.4)) * rng.uniform(0.4, 1.2, STRANDS)
    sweep = (0, 0.5, -0.45) + 0.25 * np.sin(9 * roots[:, ::-1]) + rng.normal(0, 0.12, (STRANDS, 3))
    along = np.linspace(0, 1, STRAND_POINTS)[:, None]
    shapes = 0.8 * normals[:, None] * along + sweep[:, None] * along**2
    points = roots[:, None] + lengths[:, None, None] * shapes
    curves = bpy.data.hair_curves.new("Fur")
    curves.add_curves([STRAND_POINTS] * STRANDS)
    curves.attributes["position"].data.foreach_set("vector", points.ravel())
    radii = np.tile(np.linspace(0.0012, 0.0003, STRAND_POINTS), STRANDS)
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    curves.materials.append(build.material("BsdfHairPrincipled", Color=(0.3, 0.15, 0.06)))
    build.place(curves).parent = obj


def main() -> None:
    build.new_scene((720, 480), world=(0.012, 0.016, 0.024))
    fur(head())
    build.light("AREA", 22, (-0.45, 0.9, 0.45), (0, 0, 0), size=0.25, color=(1, 0.8, 0.55))
    build.light("AREA", 9, (0.55, 0.7, 0.1), (0, 0, 0), size=0.2, color=(1, 0.85, 0.7))
    build.light("AREA", 7, (0.7, -0.8, 0.45), (0, 0, 0), size=0.7, color=(1, 0.95, 0.9))
    bulb = build.sphere(build.emission((1, 0.55, 0.2), 25), 2)
    for at in np.random.default_rng(4).uniform((-1.4, 4, -0.9), (1.4, 6, 0.9), (22, 3)):
        build.place(bulb, tuple(at), 0.008)
    camera = build.camera((0, -1.08, 0.03), (0, -0.07, 0.01)).data
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "PORTRAIT_85"
    save_sheet("portrait", [photograph(128)], 1)


if __name__ == "__main__":
    main()
