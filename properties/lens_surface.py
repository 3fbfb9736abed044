"""One row of `camera.seidel.surfaces`, and its conversion to and from the optics layer."""

from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    StringProperty,
)

from ..engine.optics.catalog import glasses
from ..engine.optics.formats.text import trimmed
from ..engine.optics.glass import AIR, Glass
from ..engine.optics.glass_names import find_glass
from ..engine.optics.prescription import MAX_ASPHERIC_TERMS, MAX_IOR, Surface


def _shape_edited(self: Any, _context: bpy.types.Context) -> None:
    self.id_data.seidel.lens_edited(moves_focus=True)


def _detail_edited(self: Any, _context: bpy.types.Context) -> None:
    self.id_data.seidel.lens_edited(moves_focus=False)


def _stop_edited(self: Any, context: bpy.types.Context) -> None:
    if self.is_stop:
        for other in self.id_data.seidel.surfaces:
            if other.is_stop and other != self:
                other.is_stop = False
    _detail_edited(self, context)


def _glass_edited(self: Any, context: bpy.types.Context) -> None:
    settings = self.id_data.seidel
    if settings.is_being_rewritten:
        return
    if match := find_glass(self.glass):
        with settings.rewriting():
            self.glass = match.glass.name or self.glass
            self.ior, self.abbe_number = match.glass.ior, match.glass.abbe_number
    _shape_edited(self, context)


def _glass_names(_self: "SeidelSurface", _context: bpy.types.Context, _text: str) -> list[Any]:
    return [
        (label, f"nd {glass.nd:.4f}, Vd {glass.abbe_number:.1f}")
        for label, glass in glasses().items()
    ]


@lru_cache(maxsize=4096)
def _as_typed(value: float) -> float:
    """The shortest decimal that Blender's single precision stands for: 29.475, not 29.4750004."""
    return float(str(np.float32(value)))


class SeidelZoomValue(bpy.types.PropertyGroup):
    value: FloatProperty(
        name="Value",
        description="The length at this zoom position, in mm",
        precision=3,
        update=_shape_edited,
    )


class SeidelSurface(bpy.types.PropertyGroup):
    radius: FloatProperty(
        name="Radius",
        description="Radius of curvature in mm, positive with its centre towards the film. "
        "0 is flat",
        precision=3,
        step=10,
        update=_shape_edited,
    )
    thickness: FloatProperty(
        name="Thickness",
        description="Distance to the next surface in mm, negative while light runs back from "
        "a mirror. Focusing replaces the last one",
        precision=3,
        update=_shape_edited,
    )
    ior: FloatProperty(
        name="IOR",
        description="Refractive index behind the surface at 587.56 nm. 1 is air",
        default=1.0,
        min=1.0,
        max=MAX_IOR,
        precision=4,
        step=0.1,
        update=_shape_edited,
    )
    abbe_number: FloatProperty(
        name="Abbe Number",
        description="Lower numbers spread colours more. 0 is no dispersion",
        min=0.0,
        soft_max=100.0,
        precision=1,
        step=10,
        update=_detail_edited,
    )
    diameter: FloatProperty(
        name="Diameter",
        description="Clear diameter in mm. 0 on a row in air makes a dummy, which clips nothing",
        min=0.0,
        precision=2,
        step=10,
        update=_detail_edited,
    )
    glass: StringProperty(
        name="Glass",
        description="A catalog glass, which sets the index, the Abbe number and the shape of "
        "the dispersion curve",
        search=_glass_names,
        update=_glass_edited,
    )
    is_stop: BoolProperty(
        name="Stop", description="The iris closes at this surface", update=_stop_edited
    )
    is_mirror: BoolProperty(
        name="Mirror", description="Reflects light and keeps the medium", update=_shape_edited
    )
    cylinder: EnumProperty(
        name="Curved",
        items=(
            ("NONE", "All Round", "The same in every direction", 0),
            ("X", "Cylinder X", "Curved across the width of the frame only", 1),
            ("Y", "Cylinder Y", "Curved across the height of the frame only", 2),
        ),
        update=_shape_edited,
    )
    conic: FloatProperty(
        name="Conic",
        description="Conic constant: 0 is a sphere, -1 a paraboloid",
        precision=4,
        update=_shape_edited,
    )
    aspheric: FloatVectorProperty(
        name="Aspheric Terms",
        description="Coefficients of r^2, r^4 and so on up to r^20, with r in mm",
        size=MAX_ASPHERIC_TERMS,
        precision=6,
        update=_shape_edited,
    )
    obscuration: FloatProperty(
        name="Obscuration",
        description="Diameter in mm of an opaque disc on the axis, such as a mirror's back",
        min=0.0,
        precision=2,
        step=10,
        update=_detail_edited,
    )
    zoom_thicknesses: CollectionProperty(type=SeidelZoomValue)
    zoom_diameters: CollectionProperty(type=SeidelZoomValue)

    def to_surface(self, in_front: Glass) -> Surface:
        glass = Glass(_as_typed(self.ior), _as_typed(self.abbe_number), self.glass)
        return Surface(
            radius_mm=_as_typed(self.radius),
            thickness_mm=_as_typed(self.thickness),
            diameter_mm=_as_typed(self.diameter),
            glass=in_front if self.is_mirror else AIR if glass.is_air else glass,
            is_stop=self.is_stop,
            is_mirror=self.is_mirror,
            conic=_as_typed(self.conic),
            aspheric=tuple(map(_as_typed, trimmed(self.aspheric[:]))),
            cylinder=None if self.cylinder == "NONE" else self.cylinder,
            obscuration_mm=_as_typed(self.obscuration),
            zoom_thicknesses_mm=tuple(_as_typed(item.value) for item in self.zoom_thicknesses),
            zoom_diameters_mm=tuple(_as_typed(item.value) for item in self.zoom_diameters),
        )

    def assign(self, surface: Surface) -> None:
        self.radius = surface.radius_mm
        self.thickness = surface.thickness_mm
        self.diameter = surface.diameter_mm
        self.glass = surface.glass.name
        self.ior = surface.glass.ior
        self.abbe_number = surface.glass.abbe_number
        self.is_stop = surface.is_stop
        self.is_mirror = surface.is_mirror
        self.conic = surface.conic
        self.aspheric = (surface.aspheric + (0.0,) * MAX_ASPHERIC_TERMS)[:MAX_ASPHERIC_TERMS]
        self.cylinder = surface.cylinder or "NONE"
        self.obscuration = surface.obscuration_mm
        for items, values in (
            (self.zoom_thicknesses, surface.zoom_thicknesses_mm),
            (self.zoom_diameters, surface.zoom_diameters_mm),
        ):
            items.clear()
            for value in values:
                items.add().value = value


classes = (SeidelZoomValue, SeidelSurface)
