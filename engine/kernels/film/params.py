"""What some passes need to know besides the scene."""

from ...compiler import Array, Int32, Struct
from ..vector_math import Transform


class PassParams(Struct):
    mist_start: float
    mist_depth: float
    mist_power: float  # 1/2, 1 or 2.
    occlusion_distance: float
    # For Cryptomatte: the numbers of each object's name and its asset's, and of each material's.
    object_names: Array[Int32]
    asset_names: Array[Int32]
    material_names: Array[Int32]
    # For Vector, at the previous frame and the next: what moves a point to where the present camera
    # sees it as that frame's did, and the mesh attributes that say how far vertices have moved.
    camera_changes: Array[Transform]
    shift_keys: Array[Int32]
