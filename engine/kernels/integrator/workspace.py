"""What a stage works in. Apart from the queues, nothing here outlasts one call of a stage."""

from typing import Annotated

from ...compiler import Array, Int32, Struct
from ..bsdf import Bsdf
from ..bvh.state import Traversal
from ..scene import ShadingContext
from .queues import Queues


class Workspace(Struct):
    queues: Queues
    surface: ShadingContext  # The point that the path has hit.
    bsdf: Bsdf  # Its BSDF.
    medium_left: Int32  # An instance whose face coincides with that point, or -1.
    photon_bucket: int  # The one that lists the photons near that point, if there are photons.
    other: ShadingContext  # For lights and blockers, while `surface` is in use.
    side_ray: Annotated[Array[Traversal], 1]  # For a stage that needs an answer at once.
    found_lamps: Array[Int32]  # Room for every light's number.
