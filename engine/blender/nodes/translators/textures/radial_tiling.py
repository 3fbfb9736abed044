"""The Radial Tiling node: coordinates within the segments of a polygon with rounded corners.

A fractional number of sides leaves a narrower last segment. Angles here run from a segment's
bisector, and lengths are in units of its own apothem, so one set of formulas serves all segments.
"""

import math
from typing import NamedTuple

from .....scene.materials.expressions import (
    Expression,
    arctan2,
    clamp,
    combine,
    cos,
    floor,
    fraction,
    maximum,
    minimum,
    mix,
    select,
    sin,
    sqrt,
)
from ...table import translates
from ...tree import Node


class _HalfSide(NamedTuple):
    """From the middle of a side, straight and then round an arc, to the next segment."""

    straight_length: Expression
    straight_rad: Expression
    arc_rad: Expression  # As seen from the polygon's centre.
    arc_radius: Expression
    eased_rad: Expression  # Over this much of the arc, the parameter changes from length to angle.

    def span(self, height: Expression) -> Expression:
        """The parameter at its end, on the outline that is `height` times as large."""
        return height * self.straight_length + self.arc_rad + self.eased_rad * (height - 1) / 2


def _cosine(angle_rad: Expression) -> Expression:
    """Never zero, since the sides of a polygon that has only two are endless."""
    return maximum(cos(angle_rad), 1e-6)


def _half_side(own_rad: Expression, next_rad: Expression, roundness: Expression) -> _HalfSide:
    """The angles are half those of two segments. The shorter side limits their corner's arc."""
    cut = roundness * sin(minimum(own_rad, next_rad))
    straight_length = (sin(own_rad) - cut) / _cosine(own_rad)
    straight_rad = arctan2(straight_length, 1)
    half_turn_rad = (own_rad + next_rad) / 2
    radius = cut / _cosine(own_rad) * _cosine(half_turn_rad) / sin(half_turn_rad)
    arc_rad = own_rad - straight_rad
    eased_rad = (1 - cut / sin(own_rad)) * arc_rad
    return _HalfSide(straight_length, straight_rad, arc_rad, radius, eased_rad)


def _coordinates(
    side: _HalfSide, radius: Expression, angle_rad: Expression
) -> tuple[Expression, Expression, Expression]:
    """The parameter along the outline, the most that it reaches there, and the outline's size."""
    across, along = cos(angle_rad), sin(angle_rad)
    centre_x, centre_y = 1 - side.arc_radius, side.straight_length
    ahead, aside = across * centre_x + along * centre_y, along * centre_x - across * centre_y
    arc_height = radius / (ahead + sqrt(side.arc_radius * side.arc_radius - aside * aside))

    past_rad = angle_rad - side.straight_rad
    eased_rad, start_height = minimum(past_rad, side.eased_rad), radius * cos(side.straight_rad)
    easing = (start_height - 1) * eased_rad * (1 - eased_rad / (2 * side.eased_rad))
    arc_parameter = radius * sin(side.straight_rad) + past_rad + easing
    arc_span = side.span(mix(arc_height, start_height, past_rad / side.arc_rad))

    is_on_arc = past_rad > 0
    return (
        select(is_on_arc, arc_parameter, radius * along),
        select(is_on_arc, arc_span, side.span(radius * across)),
        select(is_on_arc, arc_height, radius * across),
    )


@translates("RadialTiling")
def radial_tiling(node: Node) -> dict[str, Expression]:
    x, y = node["Vector"].x, node["Vector"].y
    sides, roundness = maximum(node["Sides"], 2), clamp(node["Roundness"])
    turns = fraction(arctan2(y, x) / math.tau)
    segment = floor(turns * sides)
    full_rad = math.pi / sides
    last_rad, has_last = full_rad * fraction(sides), fraction(sides) > 0
    is_last = has_last * (segment > floor(sides) - 0.5)
    own_rad = select(is_last, last_rad, full_rad)
    bisector_rad = 2 * full_rad * segment + own_rad
    angle_rad = turns * math.tau - bisector_rad

    is_clockwise = angle_rad < 0
    faces_last = select(is_clockwise, segment < 0.5, segment > floor(sides) - 1.5)
    next_rad = select(has_last * faces_last * (1 - is_last), last_rad, full_rad)
    side = _half_side(own_rad, next_rad, roundness)
    parameter, span, height = _coordinates(side, sqrt(x * x + y * y), abs(angle_rad))
    parameter *= 1 - 2 * is_clockwise
    # The last side is shorter than the others, and so lies farther from the centre.
    scale = select(is_last, cos(full_rad) / cos(last_rad), 1)
    is_bounded = (sides > 2) + roundness
    if node.settings.normalize:
        coordinates = combine(parameter / select(is_bounded, span, 1) / 2 + 0.5, height * scale, 0)
    else:
        coordinates = combine(parameter * scale, height * scale - 1, 0)

    own = _half_side(own_rad, own_rad, roundness)
    width = own.straight_length + own.eased_rad * (1 - scale) / 2 + own.arc_rad * scale
    return {
        "Segment Coordinates": coordinates,
        "Segment ID": segment,
        "Segment Width": select(is_bounded, width, 0),
        "Segment Rotation": bisector_rad,
    }
