"""Volume objects and smoke simulations, as boxes that carry voxel grids."""
