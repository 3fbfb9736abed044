"""The bridge to Blender: the render engine, the viewport, and export of the depsgraph."""
