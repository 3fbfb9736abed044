"""The IES Texture node."""

import functools
import math
from pathlib import Path
from typing import Any

import bpy

from .....errors import SeidelError
from .....kernels.nodes.instruction_set import Op, Quantity
from .....scene.lights.ies_file import MAX_BYTES, parse_ies
from .....scene.lights.photometry import intensity_table
from .....scene.materials.expressions import Expression, apply, arctan2, combine, length, table_of
from ...coordinates import OUTGOING, to_object
from ...table import translates
from ...tree import Node

WITHOUT_A_FILE = 100.0  # What Cycles gives in every direction until one is chosen.


@functools.lru_cache(maxsize=32)  # Every frame of an animation translates its lamps again.
def _table(text: str) -> bytes:
    return table_of(intensity_table(parse_ies(text)))


def _read_file(path: Path) -> str:
    try:
        if not path.is_file():
            raise SeidelError("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise SeidelError(f"it is over {MAX_BYTES >> 20} MB")
        return path.read_text(encoding="utf-8-sig", errors="replace")  # Only its numbers matter.
    except OSError as error:
        raise SeidelError(error.strerror) from error


def _chosen_table(settings: Any, owner: Any) -> bytes | None:
    name = ""
    try:
        if settings.mode == "INTERNAL" and settings.ies:
            name = f'text "{settings.ies.name}"'
            return _table(settings.ies.as_string().removeprefix("\ufeff"))
        if settings.mode == "EXTERNAL" and settings.filepath:
            path = bpy.path.abspath(settings.filepath, library=settings.id_data.original.library)
            name = f'file "{path}"'
            return _table(_read_file(Path(path)))
    except SeidelError as error:
        raise SeidelError(
            f"Cannot read the IES {name}: {error}. "
            f'Correct it, or choose another in the node "{settings.name}" of "{owner.name}".'
        ) from error
    return None


@translates("TexIES")
def ies_texture(node: Node) -> Expression:
    table = _chosen_table(node.settings, node.translation.owner)
    if table is None:
        node.note("has no IES file")
        return node["Strength"] * WITHOUT_A_FILE
    leaving = node.linked("Vector", to_object(OUTGOING, Quantity.NORMAL))
    sines, cosines = combine(leaving.x, length(leaving * (1, 1, 0))), combine(leaving.y, -leaving.z)
    angles = arctan2(sines, cosines) + combine(math.pi, 0)
    return node["Strength"] * apply(Op.IES, angles, data=table)
