"""Learns which media hold the camera."""

from ..kernels.scene import Scene
from ..kernels.transport.path import Media
from ..kernels.transport.starting_media import survey_camera_media
from ..kernels.transport.tracer import CameraMedia
from ..scene.targets import holds_medium
from .crew import Crew
from .settings import RenderSettings


def plan_camera_media(scene: Scene, settings: RenderSettings, crew: Crew) -> CameraMedia:
    camera = CameraMedia(shared=Media(instances=-1))
    if holds_medium(scene.shading.materials).any():
        survey_camera_media(scene, crew.waves[0], (settings.width, settings.height), camera)
    return camera
