"""Rough and polished boundaries: their facets, their Fresnel factors, and how they scatter."""
