"""The error for a lens that cannot be read or traced."""

from ..errors import SeidelError


class LensError(SeidelError):
    """A lens that cannot be used. `surface_index` counts from 0, where one surface is at fault."""

    def __init__(self, message: str, surface_index: int | None = None) -> None:
        super().__init__(message)
        self.surface_index = surface_index


def surface_error(index: int, problem: str) -> LensError:
    """Users count surfaces from 1, starting on the scene side."""
    return LensError(f"Surface {index + 1}: {problem}", index)
