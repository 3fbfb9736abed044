"""Stamping a render with its camera, and finishing its files once Blender has saved them."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import SeidelError
from ...render import exr_header
from ...render.calibration import files
from ...render.calibration.opencv import calibration
from ...render.farm.files import replacing
from ...scene.camera.description import CameraDescription
from ..farm import saved_picture
from .metadata import standard_attributes
from .shots import shot_of

TURN_OFF = "Or turn off Calibration Beside Frames, in the camera's Calibration panel."


@dataclass
class _Frame:
    is_animation: bool
    began_at: float = field(default_factory=time.time)
    calibrations: dict[str, dict[str, Any] | None] = field(default_factory=dict)  # By view.


_frames: dict[int, _Frame] = {}  # By the scene's `session_uid`: one render can nest in another.


def check_output_folder(scene: Any) -> None:
    if scene.seidel.use_calibration_files:
        folder = Path(scene.render.frame_path()).parent
        files.check_folder(folder, f"Choose another output path. {TURN_OFF}")


def record(engine: Any, depsgraph: Any, camera: CameraDescription) -> None:
    """Call this for each view before it is sampled, since it may refuse the camera."""
    scene, camera_object = depsgraph.scene_eval, engine.camera_override.evaluated_get(depsgraph)
    shot = shot_of(camera, camera_object, scene, engine.resolution_x, engine.resolution_y)
    result = engine.get_result()
    view = engine.active_view_get() if len(result.views) > 1 else ""
    for name, value in standard_attributes(shot, camera_object).items():
        result.stamp_data_add_field(exr_header.name_in_view(name, view), exr_header.as_text(value))
    try:
        contents = calibration(shot) if scene.seidel.use_calibration_files else None
    except SeidelError as error:
        raise SeidelError(f"Camera {camera_object.name!r}: {error} {TURN_OFF}") from error
    frame = _frames.setdefault(depsgraph.scene.session_uid, _Frame(engine.is_animation))
    frame.calibrations[view] = contents


def _forget(scene: Any, *_arguments: Any) -> None:
    _frames.pop(scene.session_uid, None)


def _written(scene: Any, *_arguments: Any) -> None:
    """A handler cannot fail a render, so what goes wrong here is printed."""
    frame = _frames.pop(scene.session_uid, None)
    if frame is None:
        return
    settings = scene.render.image_settings
    pictures = {}  # The view that each holds, or "" if it holds them all.
    for view, contents in frame.calibrations.items():
        own_view = view if settings.views_format == "INDIVIDUAL" else ""
        if picture := _picture(scene.render, frame, own_view):
            pictures[picture] = own_view
            if contents:
                _write_calibration(contents, _calibration_path(scene, picture, view))
    if "EXR" in settings.file_format:
        for picture, view in pictures.items():
            _give_types(picture, view)


def _write_calibration(contents: dict[str, Any], path: Path) -> None:
    try:
        files.write_json(contents, path)
    except SeidelError as error:
        print(f"Seidel: {error}", flush=True)


def _give_types(picture: Path, view: str) -> None:
    try:
        with replacing(picture.resolve()) as partial:
            exr_header.copy_with_types(picture, partial, view)
    except OSError as error:
        print(f'Seidel: the metadata of "{picture}" stay text: {error}', flush=True)


def _picture(render: Any, frame: _Frame, view: str) -> Path | None:
    if frame.is_animation:
        return Path(render.frame_path(view=view))
    return saved_picture.newest_still(render, _suffix(render, view), frame.began_at)


def _calibration_path(scene: Any, picture: Path, view: str) -> Path:
    """The picture's name, and whatever that lacks of the frame's number and the view's suffix."""
    render = scene.render
    stem = picture.name.removesuffix(render.file_extension)
    if render.is_movie_format:
        stem = f"{picture.stem}_{scene.frame_current:04d}{_suffix(render, view)}"
    elif render.image_settings.views_format != "INDIVIDUAL":
        stem += _suffix(render, view)
    return picture.with_name(f"{stem}.json")


def _suffix(render: Any, view: str) -> str:
    return str(render.views[view].file_suffix) if view else ""


classes = ()
handlers = {"render_pre": _forget, "render_write": _written}
