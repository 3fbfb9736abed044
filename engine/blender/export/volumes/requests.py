"""Works out what is asked of a volume's grids, and who reads them."""

from collections.abc import Collection
from functools import partial

from ....scene.attribute_keys import AttributeKey
from ..meshes.requests import Request
from ..motion import blurs_deformation
from ..survey import Shape, Survey
from .box import Needs
from .smoke import Smoke
from .volume_objects import VolumeObject


def request_volume(found: Survey, shape: Shape, keys: Collection[AttributeKey]) -> Request:
    source, needs = shape.source, _needs(found, shape, keys)
    uid = source.owner.original.session_uid
    key = uid, source.data.as_pointer(), needs
    if source.smoke is not None:
        return Request(key, uid, 0, partial(Smoke, source, needs, found.scene.frame_current))
    return Request(key, uid, 0, partial(VolumeObject, source, needs))


def _needs(found: Survey, shape: Shape, keys: Collection[AttributeKey]) -> Needs:
    render = found.scene.render
    shutter = render.motion_blur_shutter
    is_blur_on = render.use_motion_blur and found.view_layer.use_motion_blur and found.space is None
    cycles = getattr(shape.materials[0], "cycles", None)
    return Needs(
        names=tuple(sorted({key.name for key in keys if key.kind.may_be_voxels})),
        is_cubic=cycles is not None and cycles.volume_interpolation == "CUBIC",
        is_blurred=is_blur_on and blurs_deformation(shape.source.owner, shape.source.parent),
        shutter_s=shutter * render.fps_base / render.fps,
        # For End on Frame, this is Cycles' figure, though the shutter closes at 1.
        still_time={"START": 0.0, "CENTER": 0.5, "END": shutter - 1}[render.motion_blur_position],
    )
