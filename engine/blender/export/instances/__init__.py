"""What shader nodes read from an object, an instance or its instancer."""
