"""Lamps, emissive meshes and the world: choosing one, sampling it, and hitting it."""
