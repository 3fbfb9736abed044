"""The parts of the frame that autofocus looks at."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from .description import Rectangle


class Zone(NamedTuple):
    """Centre and size, in fractions of the frame from its bottom left."""

    x: float
    y: float
    width: float
    height: float
    weight: float = 1.0

    @property
    def window(self) -> Rectangle:
        """The part that lies inside the frame."""
        left, bottom = max(self.x - self.width / 2, 0.0), max(self.y - self.height / 2, 0.0)
        right, top = min(self.x + self.width / 2, 1.0), min(self.y + self.height / 2, 1.0)
        return Rectangle(left, bottom, right - left, top - bottom)


CENTRAL_ZONE = Zone(0.5, 0.5, 0.1, 0.1)


def zones_of(items: Iterable[Any]) -> list[Zone]:
    """Copies of anything that has a zone's fields. No zones at all means the central one."""
    return [Zone(*(getattr(item, name) for name in Zone._fields)) for item in items] or [
        CENTRAL_ZONE
    ]
