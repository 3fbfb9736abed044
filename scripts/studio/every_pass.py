"""A scene with something in every pass, for either engine."""

from typing import Any

import bpy

from . import build

_PARTS = ("direct", "indirect", "color")
COMPONENTS = ("Diffuse", "Glossy", "Transmission")
LIGHT_GROUPS = ("Key", "Glow", "Sky")
SWITCHES = (
    *("z", "mist", "position", "normal", "vector", "uv", "object_index", "material_index"),
    *(f"{component.lower()}_{part}" for component in COMPONENTS for part in _PARTS),
    *("emit", "environment", "ambient_occlusion"),
    *("cryptomatte_object", "cryptomatte_material", "cryptomatte_asset"),
)
CYCLES_SWITCHES = (
    *("use_pass_volume_direct", "use_pass_volume_indirect", "use_pass_shadow_catcher"),
    *("pass_debug_sample_count", "denoising_store_passes"),
)


def switch_on(view_layer: Any) -> None:
    """Every pass that both engines make."""
    for name in SWITCHES:
        setattr(view_layer, f"use_pass_{name}", True)
    for name in CYCLES_SWITCHES:
        setattr(view_layer.cycles, name, True)
    for name in LIGHT_GROUPS:
        view_layer.lightgroups.add(name=name)
    for name, kind in ("Pattern", "COLOR"), ("Facing", "VALUE"):
        aov = view_layer.aovs.add()
        aov.name, aov.type = name, kind


def _named(name: str, data: Any, *place: Any) -> Any:
    obj = build.place(data, *place)
    obj.name, data.materials[0].name = name, f"{name} material"
    return obj


def _slide(obj: Any, step: tuple[float, float, float]) -> None:
    start = obj.location.copy()
    for frame, steps in (0, -1.0), (2, 1.5), (1, 0.0):
        obj.location = [each + steps * offset for each, offset in zip(start, step, strict=True)]
        obj.keyframe_insert("location", frame=frame)


def _floor() -> None:
    paint = build.material("BsdfPrincipled", Base_Color=(0.6, 0.5, 0.3), Roughness=0.4)
    pattern = build.add_node(paint, "TexChecker", Color1=(1, 0.5, 0))
    build.add_node(paint, "OutputAOV", Color=pattern.outputs["Color"]).aov_name = "Pattern"
    facing = build.add_node(paint, "LayerWeight").outputs["Facing"]
    build.add_node(paint, "OutputAOV", Value=facing).aov_name = "Facing"
    _named("Floor", build.plane(paint), (0, 0, 0), 3)


def fog(density: float) -> Any:
    material = build.material("VolumeScatter", Density=density, Color=(0.8, 0.9, 1))
    tree = material.node_tree
    tree.links.clear()
    build.set_inputs(tree.nodes["Output"], Volume=tree.nodes["Shader"].outputs[0])
    return material


def scene(size: tuple[int, int] = (64, 48)) -> Any:
    """Its passes are still off."""
    result = build.new_scene(size, world=(0.3, 0.4, 0.6))
    result.world.lightgroup = "Sky"
    result.world.mist_settings.start, result.world.mist_settings.depth = 3, 6
    result.world.light_settings.distance = 1.5
    _floor()
    _named("Fog", build.cube(fog(2.5)), (1.7, 1.2, 0.61), 0.6)
    _named("Pane", build.plane(build.glass(1.1, roughness=0.3)), (-1.2, 2, 1.6), 0.5, (1.2, 0, 0))
    glass = _named("Glass", build.sphere(build.glass(roughness=0.15), 3), (0, -0.6, 0.61), 0.6)
    metal = build.material("BsdfPrincipled", Base_Color=(0.9, 0.6, 0.2), Metallic=1, Roughness=0.3)
    ball = _named("Metal", build.sphere(metal, 3), (-1.5, 0.6, 0.61), 0.6)
    wax = build.material("SubsurfaceScattering", Color=(0.8, 0.4, 0.3), Scale=0.05)
    _named("Wax", build.sphere(wax, 3), (1.5, -0.9, 0.41), 0.4).parent = build.place(None)
    glow = _named("Glow", build.cube(build.emission((1, 0.3, 0.1), 3)), (0, 1.6, 0.5), 0.4)
    glow.lightgroup, glass.pass_index, metal.pass_index = "Glow", 3, 5
    build.light("AREA", 150, (-2, -2, 4), aim=(0, 0, 0), size=2).lightgroup = "Key"
    camera = build.camera((0, -6, 3), (0, 0, 0.5))
    _slide(ball, (0.2, 0, 0.05))
    _slide(camera, (-0.1, 0, 0))
    bpy.context.scene.frame_set(1)
    return result
