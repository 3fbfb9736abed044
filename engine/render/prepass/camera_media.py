"""Learns which media hold the camera."""

from ...device.cpu.device import CpuDevice
from ...kernels.integrator.media.stack import Media
from ...kernels.integrator.params import CameraMedia
from ...kernels.scene import Scene
from ...scene.geometry.bounds import holds_medium
from ..settings import RenderSettings


def plan_camera_media(scene: Scene, settings: RenderSettings, device: CpuDevice) -> CameraMedia:
    camera = CameraMedia(shared=Media(instances=-1))
    if holds_medium(scene.shading.materials).any():
        device.survey_camera_media(scene, (settings.width, settings.height), camera)
    return camera
