"""`camera.seidel`: the camera model, its lens, its focus and its autofocus zones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..engine.blender.camera.keyframes import curves_of, rekey, value_at
from ..engine.blender.camera.lens_view import match_frame, millimetres_per_unit
from ..engine.optics.errors import LensError
from ..engine.optics.glass import AIR
from ..engine.optics.meridional import sharpest_film_distance_mm
from ..engine.optics.paraxial import first_order, with_stop
from ..engine.optics.prescription import Prescription, Surface
from ..engine.optics.presets import PRESETS, load_preset
from .lens_surface import SeidelSurface

CUSTOM = "CUSTOM"
_DEFAULT_PRESET = "DOUBLE_GAUSS_50"

# Cameras whose rows are being rewritten, so that each row's update does not solve the lens again.
_being_rewritten: set[int] = set()


# Every panel asks for the lens on every redraw.
@lru_cache(maxsize=16)
def _validated(rows: tuple[Surface, ...], name: str, source: str) -> Prescription:
    return with_stop(Prescription(rows, name, source))


_at_zoom = lru_cache(maxsize=16)(Prescription.at_zoom)


def _model_changed(self: "SeidelCamera", context: Any) -> None:
    if self.model == "LENS" and not self.surfaces and self.lens_preset != CUSTOM:
        self.set_lens(load_preset(self.lens_preset), self.lens_preset, refocus=False)
    match_frame(self.camera, context.scene)


def _preset_changed(self: "SeidelCamera", _context: bpy.types.Context) -> None:
    if self.lens_preset != CUSTOM and not self.is_being_rewritten:
        lens = load_preset(self.lens_preset)
        self.use_desqueeze |= lens.is_anamorphic
        self.set_lens(lens, self.lens_preset)


def _zoom_changed(self: "SeidelCamera", _context: bpy.types.Context) -> None:
    self.refocus()


def _desqueeze(self: "SeidelCamera") -> float:
    if not self.use_desqueeze:
        return 1.0
    try:
        lens = self.prescription()
        return first_order(lens, "Y").focal_length_mm / first_order(lens, "X").focal_length_mm
    except LensError:
        return 1.0


def _figure(attribute: str) -> Callable[["SeidelCamera"], float]:
    def get(self: "SeidelCamera") -> float:
        try:
            return getattr(first_order(self.prescription()), attribute)
        except LensError:
            return 0.0

    return get


class SeidelFocusZone(bpy.types.PropertyGroup):
    x: FloatProperty(
        name="X",
        description="Centre of the zone, as a fraction of the frame from the left",
        default=0.5,
        min=0.0,
        max=1.0,
    )
    y: FloatProperty(
        name="Y",
        description="Centre of the zone, as a fraction of the frame from the bottom",
        default=0.5,
        min=0.0,
        max=1.0,
    )
    width: FloatProperty(
        name="Width", description="As a fraction of the frame", default=0.1, min=0.001, max=1.0
    )
    height: FloatProperty(
        name="Height", description="As a fraction of the frame", default=0.1, min=0.001, max=1.0
    )
    weight: FloatProperty(
        name="Weight", description="How much the zone counts in an average", default=1.0, min=0.0
    )


class SeidelCamera(bpy.types.PropertyGroup):
    model: EnumProperty(
        name="Model",
        items=(
            ("BLENDER", "Blender", "The camera's own type; a thin lens with depth of field on", 0),
            ("LENS", "Real Lens", "Trace every surface of a lens prescription", 1),
            ("SPHERICAL", "Spherical", "From a wide angle to the whole scene in rings", 2),
        ),
        update=_model_changed,
    )
    fisheye_factor: FloatProperty(
        name="Fisheye Factor",
        description="The frame's top edge looks half this many radians off the axis. Past 6.28 "
        "the whole scene repeats in rings",
        default=2.0,
        min=0.001,
        soft_max=30.0,
    )

    lens_preset: EnumProperty(
        name="Lens",
        description="Fills the list of surfaces",
        items=(
            *((key, item.label, item.description, item.number) for key, item in PRESETS.items()),
            (CUSTOM, "Custom", "An imported or edited lens", 0),
        ),
        default=_DEFAULT_PRESET,
        update=_preset_changed,
    )
    stored_preset: StringProperty(
        description="The preset that `surfaces` holds", options={"HIDDEN"}
    )
    surfaces: CollectionProperty(type=SeidelSurface)
    surface_index: IntProperty(name="Active Surface", min=0, options=set())
    lens_name: StringProperty(name="Name", description="What the lens is called")
    lens_source: StringProperty(name="Source", description="The patent, book or file it is from")
    zoom: FloatProperty(
        name="Zoom",
        description="From the lens's first zoom position to its last",
        subtype="FACTOR",
        min=0.0,
        max=1.0,
        update=_zoom_changed,
    )
    use_desqueeze: BoolProperty(
        name="Desqueeze",
        description="Undo an anamorphic lens's squeeze, as its projector would. The subject keeps "
        "its shape, and the bokeh turns oval",
    )
    desqueeze: FloatProperty(
        description="The frame's aspect ratio over the film's", get=_desqueeze, options={"HIDDEN"}
    )
    own_focal_length: FloatProperty(
        description="The user's focal length, while the camera's shows the real lens's frame",
        options={"HIDDEN"},
    )
    shown_focal_length: FloatProperty(
        description="What the camera's focal length was set to for that; 0 while it is the user's",
        options={"HIDDEN"},
    )
    focal_length: FloatProperty(
        name="Focal Length",
        description="Paraxial, in mm at 587.56 nm; across the width of an anamorphic lens. "
        "0 for an impossible lens",
        get=_figure("focal_length_mm"),
    )
    back_focal_distance: FloatProperty(
        name="Back Focal Distance",
        description="From the last glass or mirror to the paraxial focus, in mm",
        get=_figure("back_focal_distance_mm"),
    )
    widest_f_number: FloatProperty(
        name="Widest F-Number",
        description="The focal length over the diameter of the paraxial entrance pupil",
        get=_figure("f_number"),
    )

    focus_mode: EnumProperty(
        name="Focus By",
        items=(
            ("DISTANCE", "Distance", "Focus on a distance or an object", 0),
            ("FILM", "Film", "Set the distance from the lens to the film", 1),
        ),
    )
    film_distance: FloatProperty(
        name="Film Distance",
        description="From the last surface to the film, in mm",
        default=36.4,
        min=0.0,
        precision=3,
        step=1,
    )
    use_auto_exposure: BoolProperty(
        name="Auto Exposure",
        description="Keep the centre of the frame equally bright at any stop. When off, "
        "stopping down darkens the picture",
        default=True,
    )

    af_zones: CollectionProperty(type=SeidelFocusZone)
    af_zone_index: IntProperty(name="Active Zone", min=0, options=set())
    af_mode: EnumProperty(
        name="Zones",
        description="What to focus on when the zones see different distances",
        items=(
            ("NEAREST", "Nearest", "The zone with the nearest subject", 0),
            ("FARTHEST", "Farthest", "The zone with the farthest subject", 1),
            ("AVERAGE", "Average", "The weighted average of the zones", 2),
        ),
    )
    af_method: EnumProperty(
        name="Method",
        items=(
            ("AUTO", "Auto", "Measure distances with rays, then refine by contrast", 0),
            ("CONTRAST", "Contrast", "Search the lens's whole range for the sharpest picture", 1),
        ),
    )

    @property
    def camera(self) -> Any:
        return self.id_data

    def prescription(self) -> Prescription:
        """The lens that rays meet, at the current zoom. Raises `LensError` if it is impossible."""
        return _at_zoom(self.whole_prescription(), self.zoom)

    def whole_prescription(self) -> Prescription:
        """The lens with its dummies and all its zoom positions."""
        if self.follows_preset:
            return load_preset(self.lens_preset)
        return _validated(self.rows(), self.lens_name, self.lens_source)

    @property
    def follows_preset(self) -> bool:
        """Whether `lens_preset` overrides the rows. A key can change it without filling them."""
        return self.lens_preset not in (CUSTOM, self.stored_preset)

    def rows(self) -> tuple[Surface, ...]:
        """The surfaces as they stand, not validated."""
        rows: list[Surface] = []
        for row in self.surfaces:
            rows.append(row.to_surface(in_front=rows[-1].glass if rows else AIR))
        return tuple(rows)

    def set_lens(self, lens: Prescription, preset: str = CUSTOM, refocus: bool = True) -> None:
        with self.rewriting():
            self.surfaces.clear()
            for surface in lens.surfaces:
                self.surfaces.add().assign(surface)
            self.surface_index = min(self.surface_index, len(lens.surfaces) - 1)
            self.lens_name, self.lens_source = lens.name, lens.source
            self.lens_preset = self.stored_preset = preset
        if refocus:
            self.refocus()

    @property
    def is_being_rewritten(self) -> bool:
        return self.as_pointer() in _being_rewritten

    @contextmanager
    def rewriting(self) -> Iterator[None]:
        """Within this, changing a row does not count as the user's edit, nor refocus."""
        _being_rewritten.add(self.as_pointer())
        try:
            yield
        finally:
            _being_rewritten.discard(self.as_pointer())

    def lens_edited(self, moves_focus: bool) -> None:
        if self.is_being_rewritten:
            return
        self.lens_preset = self.stored_preset = CUSTOM
        self.camera.update_tag()
        if moves_focus:
            self.refocus()

    def refocus(self) -> None:
        """Solves `film_distance` for `dof.focus_distance`, or for as near to it as the lens can."""
        camera = self.camera
        scene: Any = bpy.context.scene

        def solve(zoom: float, distance: float, f_number: float) -> float:
            lens = _at_zoom(self.whole_prescription(), zoom)
            figures = first_order(lens)
            distance_mm = max(distance * millimetres_per_unit(scene), figures.closest_focus_mm)
            return sharpest_film_distance_mm(lens, distance_mm, figures.stop_radius_mm(f_number))

        def solve_at(frame: float) -> float:
            paths = "seidel.zoom", "dof.focus_distance", "dof.aperture_fstop"
            return solve(*(value_at(camera, path, frame) for path in paths))

        # A lens passes through impossible states as it is edited. The panel reports those.
        with suppress(LensError):
            dof = camera.dof
            self.film_distance = solve(self.zoom, dof.focus_distance, dof.aperture_fstop)
            # Bake Autofocus keys both distances. Without the subject's, a key cannot be solved.
            if curves_of(camera, ["dof.focus_distance"]):
                rekey(camera, "seidel.film_distance", solve_at)
        match_frame(self.camera, scene)


classes = (SeidelFocusZone, SeidelCamera)


def register() -> None:
    camera: Any = bpy.types.Camera
    camera.seidel = PointerProperty(type=SeidelCamera)


def unregister() -> None:
    delattr(bpy.types.Camera, "seidel")
