"""Meshes and instances as tables, and the hierarchy over them."""
