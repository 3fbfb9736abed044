"""What a path is inside: the objects that refract it, and the volumes that absorb it."""
