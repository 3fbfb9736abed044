"""What several properties do when they change."""

from typing import Any


def tag_owner(settings: Any, _context: Any) -> None:
    """Has Blender evaluate the data-block again, so that a rendered viewport shows the change."""
    settings.id_data.update_tag()
