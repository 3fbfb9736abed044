"""One file for each stage that a path can wait for."""
