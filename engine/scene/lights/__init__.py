"""Lamps, emissive meshes and the world, as the tables that light sampling reads."""
