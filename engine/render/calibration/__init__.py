"""Describing a camera to other programs: OpenCV's models, ST-maps and OpenEXR's attributes.

Points in a plane are complex numbers, x + iy. On the film they are upright, with y up. A direction
is an *angle vector*: its length is the angle from the axis, and it points to the direction's side.
"""
