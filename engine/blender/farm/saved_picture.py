"""Whether a frame's picture is on the disk. When `write_still` fails, no add-on is told."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

_MARKER_FRAME = 987654  # A number that is easy to find again in a file's name.


def is_saved(render: Any, since: float) -> bool:
    """True if each view has a whole picture, written after the Unix time `since`."""
    return all(
        any(_is_new_and_whole(path, since) for path in _possible_paths(render, suffix))
        for suffix in _view_suffixes(render)
    )


def newest_still(render: Any, view_suffix: str, since: float) -> Path | None:
    """The file that a view was saved to after the Unix time `since`, if there is one."""
    times = {}
    for path in _possible_paths(render, view_suffix):
        with suppress(OSError):
            if path.is_file() and (written := path.stat().st_mtime) >= since:
                times[path] = written
    return max(times, key=times.__getitem__, default=None)


def _view_suffixes(render: Any) -> list[str]:
    if not render.use_multiview or render.image_settings.views_format != "INDIVIDUAL":
        return [""]
    views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
    suffixes = [view.file_suffix for view in views if view.use]
    return suffixes if len(suffixes) > 1 else [""]


def _possible_paths(render: Any, view_suffix: str) -> set[Path]:
    """Where a still may have been saved.

    Blender only tells the path of an animation's frame. A still's has no number, and keeps any "#".
    """
    numbered = Path(render.frame_path(frame=_MARKER_FRAME))
    hashes = "".join(re.findall("#+", re.sub("{.*?}", "", render.filepath))[-1:])
    before, _, after = numbered.name.rpartition(str(_MARKER_FRAME).zfill(len(hashes)))
    typed = Path(before + hashes + after.removesuffix(render.file_extension))
    # An extension that the user typed may be kept, replaced or added to. Blender 5 fills in a name.
    stems = typed.name, typed.stem or "Untitled", Path(render.frame_path()).stem
    return {
        numbered.with_name(name)
        for stem in stems
        for extension in (typed.suffix, render.file_extension)
        if (name := stem + view_suffix + extension)
    }


def _is_new_and_whole(path: Path, since: float) -> bool:
    """Reads the whole file, as a full disk leaves part of one. False if it cannot be checked."""
    try:
        if path.stat().st_mtime < since:
            return False
        expose_bundled_modules()
        import OpenImageIO
    except (OSError, ImportError):
        return False
    file = OpenImageIO.ImageInput.open(str(path))
    if not file:
        OpenImageIO.geterror()  # Unless it is taken, the message is printed at exit.
        return False
    part = 0
    while file.seek_subimage(part, 0) and file.read_image("uint8") is not None:
        part += 1
    is_whole = not file.seek_subimage(part, 0)
    file.geterror()
    file.close()
    return is_whole


def expose_bundled_modules() -> None:
    """Blender as a module hides OpenImageIO until asked."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
