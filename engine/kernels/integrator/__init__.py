"""Light transport: camera paths, photons, and the wavefront that carries both."""
