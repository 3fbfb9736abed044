"""Checkpoints, the cluster and merging, in the Render tab."""

from typing import Any

import bpy

from ..engine.blender.farm.long_render import OFFLINE, allows_plain_tcp
from ..engine.render.farm.cluster import security
from .base import draw_notice
from .render import RenderPanel

UNPROTECTED = "Use a tls:// address, or allow plain TCP in Seidel's preferences"


class SEIDEL_PT_long_renders(RenderPanel):
    bl_label = "Long Renders"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.scene.seidel
        layout.prop(settings, "checkpoint_folder", text="Checkpoints")
        row = layout.row()
        row.active = bool(settings.checkpoint_folder)
        row.prop(settings, "checkpoint_interval", text="Interval")
        layout.separator()
        layout.prop(settings, "scheduler", placeholder="tls://host:8786")
        if settings.scheduler and not bpy.app.online_access:
            draw_notice(layout, context, OFFLINE, "ERROR")
        address = settings.scheduler.strip()
        if address and not (security.is_protected(address) or allows_plain_tcp()):
            draw_notice(layout, context, UNPROTECTED, "ERROR")
        if settings.use_adaptive_sampling and (settings.scheduler or settings.sample_offset):
            note = "Adaptive sampling is off on a cluster, and with a sample offset"
            draw_notice(layout, context, note, "INFO")
        layout.separator()
        layout.operator("seidel.merge_renders", text="Merge Renders...", icon="RENDERLAYERS")


classes = (SEIDEL_PT_long_renders,)
