"""Colours in transport: radiance, throughput and reflectance.

`Spectrum` compiles to the same register as `Vec3`, and the type checker keeps the two apart. So a
change in how colour is carried is a change to this type alone.
"""

from ..compiler import Spectrum

__all__ = ["BLACK", "WHITE", "Spectrum"]

BLACK = Spectrum(0.0)
WHITE = Spectrum(1.0)
