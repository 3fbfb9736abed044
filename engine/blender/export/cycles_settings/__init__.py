"""Names to the user every setting that changes Cycles' picture of a scene, and not Seidel's.

`table` sorts the settings, `conditions` says when one matters, `owners` finds what holds them in a
scene, and `audit` reads them.
"""

from .audit import note_ignored_settings
from .conditions import Contents

__all__ = ["Contents", "note_ignored_settings"]
