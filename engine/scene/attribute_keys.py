"""The names by which a material asks for data that a mesh or an instance carries."""

import enum
from typing import NamedTuple


class AttributeKind(enum.Enum):
    UV = enum.auto()
    TANGENT = enum.auto()  # MikkTSpace, of the named UV map: x, y, z and the bitangent's sign.
    COLOR = enum.auto()
    NAMED = enum.auto()
    UNDEFORMING = enum.auto()  # From each vertex to where it was before any deformation.
    FACTOR = enum.auto()  # A named attribute, as one number.
    VOXELS = enum.auto()  # A voxel grid and nothing else. Where there is none, even w is 0.
    SHIFT = enum.auto()  # From each vertex to where it is at the "Previous" or "Next" frame.
    # The rest have one value for each instance.
    OBJECT = enum.auto()  # A property of the object or of its data.
    INSTANCER = enum.auto()  # The same, unless whatever instances it has one.
    INSTANCER_COORDINATES = enum.auto()  # Its place on its instancer, named "Generated" or "UV".
    PARTICLE = enum.auto()  # A value of the particle that it stands for, such as "age".

    @property
    def is_per_instance(self) -> bool:
        return self.value >= AttributeKind.OBJECT.value

    @property
    def may_be_voxels(self) -> bool:
        return self in (AttributeKind.NAMED, AttributeKind.FACTOR, AttributeKind.VOXELS)


class AttributeKey(NamedTuple):
    """Data that a material asks for. An empty name means the one that is marked for rendering."""

    kind: AttributeKind
    name: str = ""


SHIFT_KEYS = tuple(AttributeKey(AttributeKind.SHIFT, name) for name in ("Previous", "Next"))
