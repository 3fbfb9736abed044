"""Names to the user every setting that changes Cycles' picture of a scene, and not Seidel's.

`table` sorts the settings, `conditions` says when one matters, and `audit` reads a scene.
"""

from .audit import note_ignored_settings
from .conditions import Contents

__all__ = ["Contents", "note_ignored_settings"]
