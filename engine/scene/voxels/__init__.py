"""Voxel grids: how they are described, cut into bricks, read from VDB files and packed."""
