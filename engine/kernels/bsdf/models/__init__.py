"""One file for each family of surfaces: how its closures become lobes."""
