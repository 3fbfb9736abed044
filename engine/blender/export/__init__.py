"""Reads a depsgraph into a `SceneDescription`, once and from front to back.

`motion` steps through the shutter time, and `survey` then turns the depsgraph into plain records.
Each later step takes only the records of the steps before it: `materials`, `meshes`, `deformation`,
`objects` with `instances`, `lamps` and `notes`. `exporter` calls them in that order.
"""
