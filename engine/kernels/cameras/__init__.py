"""Every camera, behind one set of kernels. `engine.scene.camera.tables` builds a `Camera`."""

from .connections import Connection, connect
from .model import Camera, CameraRay
from .rays import axial_depth, chief_ray, generate_rays, pixel_footprint, to_camera_space, to_window

__all__ = [
    "Camera",
    "CameraRay",
    "Connection",
    "axial_depth",
    "chief_ray",
    "connect",
    "generate_rays",
    "pixel_footprint",
    "to_camera_space",
    "to_window",
]
