"""Enumerations that kernels share with the layers above. Importing this loads no compiler."""

import enum


class RayKind(enum.IntFlag):
    """What sent a ray on its way. Objects and lights are visible to a set of these."""

    CAMERA = 1
    DIFFUSE = 2
    GLOSSY = 4
    TRANSMISSION = 8
    SHADOW = 16
    VOLUME_SCATTER = 32
    ALL = 63


class PrimitiveKind(enum.IntEnum):
    TRIANGLE = 0
    RIBBON = 1  # A flat strip along a curve, which turns to face each ray.
    ROUND_CURVE = 2
    SPHERE = 3


class AttributeDomain(enum.IntEnum):
    ABSENT = 0
    VERTEX = 1
    CORNER = 2
    TRIANGLE = 3


class PixelFilter(enum.IntEnum):
    BLACKMAN_HARRIS = 0
    GAUSSIAN = 1
    BOX = 2


class Integrator(enum.IntEnum):
    AUTO = 0
    PATH = 1
    PHOTON = 2


class ClosureKind(enum.IntEnum):
    DIFFUSE = 0
    GLOSSY = 1
    GLASS = 2
    REFRACTION = 3
    TRANSPARENT = 4
    EMISSION = 5
    PRINCIPLED = 6
    METALLIC = 7
    TRANSLUCENT = 8
    SHEEN = 9
    HOLDOUT = 10
    SUBSURFACE = 11
    DRAINE_VOLUME = 12  # Named by their phase functions.
    FOURNIER_FORAND_VOLUME = 13
    CHIANG_HAIR = 14
    HUANG_HAIR = 15
    HAIR_REFLECTION = 16
    HAIR_TRANSMISSION = 17
    DIFFUSE_TOON = 18
    GLOSSY_TOON = 19
    RAY_PORTAL = 20
    # The rest scatter nothing. The first sets the surface's normal for the closures that follow.
    SURFACE_NORMAL = 21
    COLOR_AOV = 22
    VALUE_AOV = 23


VOLUME_KINDS = frozenset({ClosureKind.DRAINE_VOLUME, ClosureKind.FOURNIER_FORAND_VOLUME})


class Projection(enum.IntEnum):
    """How a camera turns a point on its film into a ray. From SPHERICAL on they are panoramas."""

    PERSPECTIVE = 0
    ORTHOGRAPHIC = 1
    LENS = 2
    SPHERICAL = 3
    EQUIRECTANGULAR = 4
    FISHEYE_EQUIDISTANT = 5
    FISHEYE_EQUISOLID = 6
    FISHEYE_LENS_POLYNOMIAL = 7
    MIRRORBALL = 8
    CENTRAL_CYLINDRICAL = 9
    EQUIANGULAR_CUBEMAP_FACE = 10
