"""The grids of a volume object: those in its VDB file, or those that nodes and modifiers made."""

import hashlib
import re
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....errors import SeidelError
from ....scene.description import Mesh
from ....scene.voxels import vdb, vdb_process
from ....scene.voxels.description import Channels, Flow, Voxels
from ....scene.voxels.vdb_length import HEADER_BYTES
from ... import memory
from ..meshes.evaluated import fingerprint_of
from ..survey import Source
from .box import Needs, Triple, box_around, nothing

_NO_FRAME = 2**31 - 1  # Blender's number for a time at which a sequence shows nothing.
_VELOCITY_SUFFIXES = ("xyz", (".x", ".y", ".z"), ("_x", "_y", "_z"))  # Of a grid for each axis.


class VolumeObject:
    def __init__(self, source: Source, needs: Needs) -> None:
        self._name, self._needs = source.name, needs
        volume = source.data
        self._is_in_object_space = volume.render.space == "OBJECT"
        self._velocity_scale = volume.velocity_scale * needs.is_blurred
        if volume.velocity_unit == "SECOND":
            self._velocity_scale *= needs.shutter_s
        self._velocity_names = _velocity_names(volume) if self._velocity_scale else []

        self._is_own_file = source.owner.type == "VOLUME" and not source.owner.modifiers
        path, self._identity = self._own_file(volume) if self._is_own_file else self._saved(volume)
        names = sorted({*needs.names, *(name for each in self._velocity_names for name in each)})
        is_exact = volume.render.precision == "FULL"
        self._query = vdb.Query(path, names, is_exact, volume.render.clipping)

    def _own_file(self, volume: Any) -> tuple[str, object]:
        """The path, or "" if there is nothing to show, and what tells if the file has changed."""
        if not volume.filepath or (volume.is_sequence and volume.grids.frame == _NO_FRAME):
            return "", None
        path = Path(bpy.path.abspath(volume.filepath, library=volume.original.library))
        if volume.is_sequence:
            path = _with_frame(path, volume.grids.frame)
        if not path.is_file():
            raise SeidelError(
                f'The VDB file "{path}" of "{self._name}" is missing. '
                "Use File > External Data > Find Missing Files, or hide the object."
            )
        return str(path), (path, path.stat().st_mtime_ns, path.stat().st_size)

    def _saved(self, volume: Any) -> tuple[str, object]:
        """Likewise. Blender gives out evaluated grids only as a file."""
        if not volume.grids.load():
            raise vdb.damaged(self._own_file(volume)[0], volume.grids.error_message)
        if not len(volume.grids):
            return "", None
        folder = tempfile.mkdtemp(prefix="seidel-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "grids.vdb")
        if not volume.grids.save(str(path)):
            raise SeidelError(f'The grids of "{self._name}" cannot be written to "{folder}".')
        with path.open("rb") as file:
            file.seek(HEADER_BYTES)
            return str(path), hashlib.file_digest(file, "sha1").digest()

    def fingerprint(self) -> bytes:
        settings = self._needs, self._query[1:], self._is_in_object_space, self._velocity_scale
        return fingerprint_of([], self._identity, *settings)

    def triangulated(self) -> Mesh:
        if not self._query.path:
            return nothing(self._name)
        grids, extent = self._read()
        shown = {name: grids[name] for name in self._needs.names if grids.get(name)}
        voxels = Voxels(shown, self._needs.is_cubic, self._is_in_object_space, self._flow(grids))
        return box_around(self._name, voxels, _texture_space(extent))

    def _read(self) -> tuple[dict[str, Channels], np.ndarray]:
        if hasattr(bpy.utils, "expose_bundled_modules"):  # Blender as a Python module hides them.
            bpy.utils.expose_bundled_modules()
        if vdb.openvdb() is None:
            raise SeidelError(
                f'The volume "{self._name}" needs the Python module "openvdb", which this Blender '
                "lacks. Use a Blender from blender.org, or on Debian install python3-openvdb."
            )
        room = memory.available_bytes()
        contents = (vdb_process if self._is_own_file else vdb).read(self._query, room)
        if contents.grids is None:
            purpose = f'the voxel grids of "{self._name}"'
            raise memory.refusal(contents.needed_bytes, room, purpose, "Use larger voxels.")
        return contents.grids, contents.extent

    def _flow(self, grids: dict[str, Channels]) -> Flow | None:
        for names in self._velocity_names:
            velocity = tuple(grid for name in names for grid in grids.get(name, ()))
            if len(velocity) == 3:
                return Flow(velocity, self._velocity_scale, self._needs.still_time)
        return None


def _velocity_names(volume: Any) -> list[list[str]]:
    """Each set of grids that may hold the velocity, in order of preference."""
    stems = dict.fromkeys([volume.velocity_grid or "velocity", "velocity"])
    return [[stem + end for end in ends] for stem in stems for ends in ([""], *_VELOCITY_SUFFIXES)]


def _with_frame(path: Path, frame: int) -> Path:
    """As in Blender, the frame replaces the digits that end the file's stem."""
    return path.with_stem(re.sub(r"\d+$", lambda digits: f"{frame:0{len(digits[0])}}", path.stem))


def _texture_space(extent: np.ndarray) -> tuple[Triple, Triple]:
    if not len(extent):
        return Mesh.texture_centre, Mesh.texture_half_size
    lower, upper = extent.min(axis=0), extent.max(axis=0)
    return tuple(((upper + lower) / 2).tolist()), tuple(((upper - lower) / 2).tolist())
