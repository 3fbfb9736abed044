"""What properties that hold a path have in common."""

from typing import Any

import bpy

# Without this option, Blender warns about a path that starts with "//".
BLEND_RELATIVE: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
