"""Exports each material, world and lamp tree once, and again when it is said to have changed."""

import dataclasses
from collections.abc import Collection, Iterable
from typing import Any

import bpy

from ...kernels.kinds import VOLUME_KINDS, ClosureKind
from ...scene.description import Lamp
from ...scene.displacement.formulas import describe_displacement
from ...scene.materials.description import MaterialDescription
from ...scene.materials.expressions import ZERO, Expression
from .aovs import read_aovs
from .closures import Mixture
from .color_spaces import WorkingSpace
from .default_volume import DEFAULT_VOLUME
from .images import ImageLoader, LoadedImage
from .lamp_trees import LampTree, lamp_tree
from .surroundings import Surroundings
from .table import NODES
from .translators.normals import bumped_by_displacement
from .translators.shaders import with_opaque_shadows
from .translators.sky import suns_of
from .tree import Translation

DEFAULT_CLOSURE = (
    (ClosureKind.PRINCIPLED, {"roughness": 0.5})
    if bpy.app.version >= (5, 0)
    else (ClosureKind.DIFFUSE, {"roughness": 0.0})
)
DEFAULT_MATERIAL = MaterialDescription("Default", [DEFAULT_CLOSURE])
NO_WORLD = MaterialDescription("No world", [])


@dataclasses.dataclass(frozen=True)
class _Exported:
    description: MaterialDescription
    remarks: tuple[str, ...] = ()
    suns: tuple[Lamp, ...] = ()
    images: tuple[LoadedImage, ...] = ()  # The loader keeps only those that are held somewhere.


class MaterialExporter:
    """Keep one for as long as an engine lives. A material's index never changes."""

    def __init__(self) -> None:
        self._space = WorkingSpace()
        self._images = ImageLoader()
        self._time = {"Frame": 0.0, "Seconds": 0.0}
        self._time_readers: set[int] = set()  # This and the other sets hold `session_uid`s.
        self._surroundings = Surroundings()
        self._surroundings_readers: set[int] = set()
        self._exported: list[_Exported] = []
        self._indices: dict[Any, int] = {}
        self._lamps: dict[int, tuple[LampTree, _Exported]] = {}
        self._current: set[Any] = set()  # The trees whose last export is still good.

    @property
    def descriptions(self) -> list[MaterialDescription]:
        """By index. A description stays the same object until its contents change."""
        return [each.description for each in self._exported]

    @property
    def remarks(self) -> list[tuple[str, ...]]:
        """By index: what was approximated or left out, as clauses without the material's name."""
        return [each.remarks for each in self._exported]

    def set_time(self, scene: Any) -> None:
        """For the Scene Time node."""
        frame = scene.frame_current_final
        time = {"Frame": frame, "Seconds": frame * scene.render.fps_base / scene.render.fps}
        if time != self._time:
            self._time = time
            self._current -= self._time_readers

    def set_surroundings(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._current -= self._surroundings_readers

    def index_of(self, material: Any) -> int:
        """`material` is an evaluated one, or None for an empty slot."""
        return self._index(material, DEFAULT_MATERIAL)

    def volume_index(self, materials: Iterable[Any]) -> int:
        """For a volume object. As in Cycles, it has the first of its materials with a volume."""
        indices = (self._index(material, DEFAULT_VOLUME) for material in materials)
        with_volume = (index for index in indices if self._exported[index].description.volume)
        index = next(with_volume, None)
        return self._index(None, NO_WORLD) if index is None else index

    def world_index(self, world: Any) -> int:
        return self._index(world, NO_WORLD)

    def suns(self, index: int) -> tuple[Lamp, ...]:
        """The sun discs of a world's Sky Textures, to be added to the scene's lamps."""
        return self._exported[index].suns

    def lamp(self, light: Any) -> LampTree:
        """Its `nodes` stay the same object until their contents change."""
        if not _uses_nodes(light):
            return LampTree()
        key = light.original.session_uid
        if key not in self._current:
            exported = self._export(light)
            tree = lamp_tree(light, exported.description, exported.remarks)
            before = self._lamps[key][0].nodes if key in self._lamps else None
            if before and tree.nodes and before.is_same_as(tree.nodes):
                tree = tree._replace(nodes=before)
            self._lamps[key] = tree, exported  # Which holds its images.
            self._current.add(key)
        return self._lamps[key][0]

    def forget(self, changed: Any = None) -> None:
        """Export again, when next asked for, whatever a changed ID may affect.

        None stands for a new frame, in which any value may be animated and any image replaced.
        """
        kind = changed.id_type if changed else "NODETREE"
        if changed is None or kind == "IMAGE":
            self._images.forget(changed)
        if kind in ("MATERIAL", "WORLD", "LIGHT"):
            self._current.discard(changed.original.session_uid)
        elif kind == "IMAGE" or (kind == "NODETREE" and not (changed and changed.is_embedded_data)):
            self._current.clear()

    def _index(self, owner: Any, absent: MaterialDescription) -> int:
        key = owner.original.session_uid if owner else absent
        if key not in self._current:
            exported = self._export(owner) if owner else _Exported(absent)
            index = self._indices.setdefault(key, len(self._exported))
            if index == len(self._exported):
                self._exported.append(exported)
            else:
                before = self._exported[index].description
                if before.is_same_as(exported.description):
                    exported = dataclasses.replace(exported, description=before)
                self._exported[index] = exported
            self._current.add(key)
        return self._indices[key]

    def _export(self, owner: Any) -> _Exported:
        translation = Translation(
            owner, NODES, self._space, self._images, self._time, self._surroundings
        )
        surface, volume, displacement = _read_output(translation)
        aovs = read_aovs(translation) if _uses_nodes(owner) else None
        if translation.reads_time:
            self._time_readers.add(owner.original.session_uid)
        if translation.reads_surroundings:
            self._surroundings_readers.add(owner.original.session_uid)
        surface_closures = _closures(surface, set(ClosureKind) - VOLUME_KINDS)
        volume_closures = _closures(volume, VOLUME_KINDS | {ClosureKind.EMISSION})
        description = MaterialDescription(
            owner.name, surface_closures, pass_index=getattr(owner, "pass_index", 0), aovs=aovs
        ).with_volume(MaterialDescription(owner.name, volume_closures))
        if displacement is not ZERO:
            description = dataclasses.replace(
                description,
                displacement=describe_displacement(owner.name, displacement),
                is_bumped_too=owner.displacement_method == "BOTH",
            )
        images, self._images.used = tuple(self._images.used), []
        suns = suns_of(description, translation)
        return _Exported(description, tuple(translation.remarks), suns, images)


def _uses_nodes(owner: Any) -> bool:
    return bool(owner.node_tree) and (bpy.app.version >= (5, 1) or owner.use_nodes)


def _read_output(translation: Translation) -> tuple[Mixture, Mixture, Expression]:
    """The surface, the volume, and the displacement that moves vertices."""
    owner = translation.owner
    if not _uses_nodes(owner):
        if translation.is_world:
            return Mixture.of(ClosureKind.EMISSION, emission_color=owner.color[:]), Mixture(), ZERO
        return Mixture.of(ClosureKind.DIFFUSE, color=owner.diffuse_color[:3]), Mixture(), ZERO
    output = translation.output_node()
    if output is None:
        return Mixture(), Mixture(), ZERO
    surface, volume = output.mixture("Surface"), output.mixture("Volume")
    if output.signal("Volume") and not output.signal("Surface") and not translation.is_world:
        surface = Mixture.of(ClosureKind.TRANSPARENT, color=1)
    elif not getattr(owner, "use_transparent_shadow", True):
        surface = with_opaque_shadows(surface)
    displacement = output.linked("Displacement", ZERO)
    if displacement is ZERO:
        return surface, volume, ZERO
    has_moved = owner.displacement_method != "BUMP"
    if owner.displacement_method != "DISPLACEMENT":
        surface = bumped_by_displacement(surface, displacement, has_moved)
    return surface, volume, displacement if has_moved else ZERO


def _closures(mixture: Mixture, kinds: Collection[ClosureKind]) -> list[Any]:
    """As in Cycles, a shader that is linked to the wrong output does nothing."""
    return [
        (closure.kind, {"weight": weight, **dict(closure.fields)})
        for closure, weight in mixture.items()
        if closure.kind in kinds
    ]
