"""A luminaire's measured intensity in a direction.

A table starts with a row that holds its counts of intervals in azimuth and in polar angle, and its
mean value. Then comes a row for each of those intervals, with its start and end. The rest holds,
for each azimuth and one more at either end, the four values around each polar interval.
"""

from ...compiler import Array, Float4, inline, noinline, view, where
from ..lane_math import lane_sum

MEAN_LANE = 2


@inline
def _catmull_rom_weights(t: float) -> Float4:
    """Of four values in a row, for the place `t` between the middle two."""
    cubic = Float4(-0.5, 1.5, -1.5, 0.5) * t + Float4(1.0, -2.5, 2.0, -0.5)
    return (cubic * t + Float4(-0.5, 0.0, 0.5, 0.0)) * t + Float4(0.0, 1.0, 0.0, 0.0)


@inline
def _find(intervals: Array[Float4], angle: float) -> tuple[int, Float4]:
    """The interval that holds an angle, and the weights there. They are 0 where none does."""
    first, count = 0, len(intervals)
    while count > 1:
        half = count >> 1
        first = where(intervals[first + half].x <= angle, first + half, first)
        count -= half
    start, end = intervals[first].x, intervals[first].y
    if not (start <= angle <= end and start < end):
        return first, Float4(0.0)
    return first, _catmull_rom_weights((angle - start) / (end - start))


@noinline
def ies_intensity(tables: Array[Float4], first: int, azimuth: float, polar: float) -> float:
    """The angles are in radians. `first` is where the table starts."""
    columns, rows = int(tables[first].x), int(tables[first].y)
    column, around = _find(view(tables, first + 1, columns), azimuth)
    row, down = _find(view(tables, first + 1 + columns, rows), polar)
    corner, total = first + 1 + columns + rows + column * rows + row, Float4(0.0)
    for step in range(4):
        total += tables[corner + step * rows] * around[step]
    return max(lane_sum(total * down), 0.0)
