"""The renderer. Only `engine.blender` imports bpy."""
