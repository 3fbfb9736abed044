"""Learns which media hold the camera."""

from ...device.cpu.device import Crew
from ...kernels.integrator.media_search import survey_camera_media
from ...kernels.integrator.params import CameraMedia
from ...kernels.integrator.path import Media
from ...kernels.scene import Scene
from ...scene.geometry.bounds import holds_medium
from ..settings import RenderSettings


def plan_camera_media(scene: Scene, settings: RenderSettings, crew: Crew) -> CameraMedia:
    camera = CameraMedia(shared=Media(instances=-1))
    if holds_medium(scene.shading.materials).any():
        survey_camera_media(scene, crew.waves[0], (settings.width, settings.height), camera)
    return camera
