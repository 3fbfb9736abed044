"""A Blender camera's real lens, autofocus and focus zones."""
