"""The parts of scripts/dev.py. They run outside Blender, on the standard library alone."""
