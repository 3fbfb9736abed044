"""Where a lamp is at one moment of the shutter time."""

from ...compiler import Array, inline, noinline, view
from ..vector_math import PI, cross, length, lerp3, locate, normalize
from .tables import Light, LightKind, Lights


@noinline
def _place_moving(steps: Array[Light], time: float, placed: Light) -> None:
    step, t = locate(time, len(steps) - 1)
    a, b = steps[step], steps[step + 1]
    placed.position = lerp3(a.position, b.position, t)
    placed.side_x, placed.side_y = lerp3(a.side_x, b.side_x, t), lerp3(a.side_y, b.side_y, t)
    forward = lerp3(a.forward, b.forward, t)
    placed.forward = forward if placed.is_spot else normalize(forward)
    if placed.kind == LightKind.RECTANGLE or placed.kind == LightKind.ELLIPSE:
        quarter = length(cross(placed.side_x, placed.side_y))
        area = max(quarter * (4.0 if placed.kind == LightKind.RECTANGLE else PI), 1e-18)
        placed.strength *= placed.area / area  # Its power stays the same.
        placed.area = area


@inline
def light_at(lights: Lights, light: Light, time: float, scratch: Array[Light]) -> Light:
    """The light itself, or for a lamp that moves, a copy in `scratch` that holds at `time`."""
    if light.step_count <= 1:
        return light
    scratch[0] = light
    _place_moving(view(lights.lamp_steps, light.first_step, light.step_count), time, scratch[0])
    return scratch[0]
