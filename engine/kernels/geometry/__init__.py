"""Meshes, instances, rays, and the points where they meet."""
