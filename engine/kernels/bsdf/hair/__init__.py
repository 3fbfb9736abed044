"""Scattering by a whole fibre, which sends light to every side from the point where a ray met it.

In each model θ is a direction's angle out of the fibre's cross-section, and φ its azimuth round the
fibre. R, TT and TRT name the ways through: reflected, transmitted twice, and so on (Marschner et
al. 2003). All of hair is soft: it casts no caustics.
"""
