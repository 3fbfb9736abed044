"""Meshes, strands, spheres, instances, rays, and the points where they meet."""
