"""The instruction set that node trees are translated to. Importing this loads no compiler."""

from enum import IntEnum, auto

MAX_CLOSURES = 64  # In one material, as in Cycles.
MAX_REGISTERS = 256
MAX_LAMP_PROPERTIES = 16
LARGEST_INPUT = 1e18  # A larger input to a closure is taken as 0, so its square stays finite.


class Op(IntEnum):
    """Each takes up to three values a, b, c and an integer mode, and gives one value.

    A value is four floats. A number fills all four, so it is a grey and a vector too.
    """

    # Arithmetic on every lane. Division by zero and roots of negative numbers give zero.
    ADD = 0
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MULTIPLY_ADD = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    CLAMP = auto()
    MIX = auto()  # From a to b, by c.
    FLOOR = auto()
    TRUNCATE = auto()
    ABSOLUTE = auto()
    SQUARE_ROOT = auto()
    LESS = auto()
    SELECT = auto()  # b where a is not zero, otherwise c.
    ARCTAN2 = auto()
    # Arithmetic on numbers.
    POWER = auto()
    LOGARITHM = auto()
    EXPONENTIAL = auto()
    SINE = auto()
    COSINE = auto()
    FRESNEL = auto()  # a is the cosine and b the ior.
    # Arithmetic on vectors and colours.
    LANE = auto()  # Lane `mode` of a.
    WITH_LANE = auto()  # a, with the number b in lane `mode`.
    DOT = auto()
    CROSS = auto()
    NORMALIZE = auto()
    TRANSFORM = auto()  # By a table of three axes and an origin.
    RAMP = auto()  # Row a of a table, between rows too. b is the number of its last row.
    RGB_TO_HSV = auto()
    HSV_TO_RGB = auto()
    DECODE_SRGB = auto()  # Leaves alpha alone.
    EQUIRECTANGULAR = auto()
    CHECKER = auto()
    HASH = auto()  # Three random numbers from the first `mode` lanes.
    # Patterns. From here on no instruction is constant-folded.
    NOISE = auto()
    VORONOI = auto()
    GABOR = auto()
    BRICK = auto()
    IES = auto()  # From a table, at the azimuth and polar angle in a.
    IMAGE = auto()
    # These trace side rays. They give 0 if those find nothing, or are not traced.
    OCCLUSION = auto()  # About the normal a. b is the reach, the count, and whether they are local.
    BEVEL = auto()  # A change to the normal, from `mode` probes within the radius a.
    RAYCAST = auto()  # From a along b. c is the reach, whether it is local, and a `HitValue`.
    # What is being shaded.
    LAMP = auto()  # `mode` is a `LampValue`.
    ATTRIBUTE = auto()  # a is added to the point's barycentric weights.
    GENERATED = auto()  # Of the position b. a is as above, for the attribute that undoes deforming.
    MESH_NORMAL = auto()  # In the mesh's space; zero if the mesh is flat shaded.
    POINT = auto()  # `mode` is a `PointValue`.
    OBJECT = auto()  # `mode` is an `ObjectValue`.
    INSTANCE_ATTRIBUTE = auto()
    TO_OBJECT = auto()  # `mode` is a `Quantity`.
    TO_WORLD = auto()
    TO_CAMERA = auto()
    FROM_CAMERA = auto()
    TO_WINDOW = auto()
    # These give no value.
    BEGIN_CLOSURE = (
        auto()
    )  # Copies closure `mode`, of weight a. At no weight, skips `target` steps.
    STORE_NUMBER = auto()  # To the copy, `mode` floats in.
    STORE_VECTOR = auto()


SIDE_RAY_OPS = frozenset({Op.OCCLUSION, Op.BEVEL, Op.RAYCAST})


class PointValue(IntEnum):
    POSITION = 0
    NORMAL = auto()
    GEOMETRIC_NORMAL = auto()
    OUTGOING = auto()
    EDGE1 = auto()
    EDGE2 = auto()
    WEIGHTS = auto()  # Of the first, second and third vertex.
    FOOTPRINT = auto()
    IS_BACKFACING = auto()
    PRIMITIVE = auto()  # Is it on a curve, is it on a sphere, and the radius of either.
    # The rest describe the path.
    RAY_KINDS = auto()  # Is it a camera, diffuse, glossy, transmission ray.
    RAY_FLAGS = auto()  # Is it a shadow, singular, reflection, volume scatter ray.
    RAY_LENGTH = auto()
    DEPTH = auto()
    DEPTHS = auto()  # Diffuse, glossy, transmission, transparent.
    PORTAL_DEPTH = auto()


class ObjectValue(IntEnum):
    COLOR = 0
    PASS_INDEX = auto()
    RANDOM = auto()


class HitValue(IntEnum):
    SUMMARY = 0  # 1, whether it hit its own instance, and the distance.
    NORMAL = auto()
    ATTRIBUTE = auto()  # These two are as the instructions of the same names.
    GENERATED = auto()


class LampValue(IntEnum):
    """Where each starts among the rows that a lamp's nodes can read."""

    TO_WORLD = 0  # Three axes and an origin.
    TO_OBJECT = 4
    DISTANCE = 8  # From the point that it lights.
    PROPERTIES = 9


class Quantity(IntEnum):
    POINT = 0
    VECTOR = auto()
    NORMAL = auto()


class Interpolation(IntEnum):
    LINEAR = 0
    CLOSEST = auto()
    CUBIC = auto()


class Extension(IntEnum):
    REPEAT = 0
    EXTEND = auto()
    CLIP = auto()
    MIRROR = auto()


class Fractal(IntEnum):
    FBM = 0
    NORMALIZED_FBM = auto()
    MULTIFRACTAL = auto()
    HETERO_TERRAIN = auto()
    HYBRID_MULTIFRACTAL = auto()
    RIDGED_MULTIFRACTAL = auto()


class Feature(IntEnum):
    F1 = 0
    F2 = auto()
    SMOOTH_F1 = auto()
    DISTANCE_TO_EDGE = auto()
    N_SPHERE_RADIUS = auto()


class Metric(IntEnum):
    EUCLIDEAN = 0
    MANHATTAN = auto()
    CHEBYCHEV = auto()
    MINKOWSKI = auto()


OPTION_BITS = 4  # A pattern's mode holds its options side by side, the first lowest.
