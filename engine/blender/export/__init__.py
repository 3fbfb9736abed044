"""Reads a depsgraph into a `SceneDescription`."""
