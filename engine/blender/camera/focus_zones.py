"""Where a camera's frame, and so its focus zones, lie in a 3D viewport."""

from typing import Any

from ...scene.camera.description import Rectangle
from ..viewport.view_camera import frame_in_view, viewed_camera


def frame_in_region(area: Any, region: Any, scene: Any) -> tuple[Any, Rectangle] | None:
    """The camera that a region looks through, and its frame in the region's pixels."""
    if area.type != "VIEW_3D" or region.type != "WINDOW":
        return None
    camera_object = viewed_camera(region.data, area.spaces.active, scene)
    if camera_object is None:
        return None
    whole = Rectangle(0, 0, region.width, region.height)
    return camera_object.data, whole.part(frame_in_view(camera_object.data, region.data, scene))
