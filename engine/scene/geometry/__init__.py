"""Meshes and instances as tables, and the BVH over them."""
