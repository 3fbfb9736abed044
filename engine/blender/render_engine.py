"""The render engine that Blender sees."""

import bpy


class SeidelRenderEngine(bpy.types.RenderEngine):
    bl_idname = "SEIDEL"
    bl_label = "Seidel"
    bl_use_shading_nodes_custom = False


classes = (SeidelRenderEngine,)
