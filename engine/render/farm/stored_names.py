"""The names under which records and enumerations enter a digest.

Users' checkpoints and EXR files hold digests, so a stored name never changes. When the code
renames a field or a member, write `stored=renamed` here. When it adds one, write nothing: a field
that is not listed counts only where it differs from its default.
"""

import enum
from collections.abc import Mapping

from ...kernels.film.passes import FilmPass
from ...kernels.kinds import (
    AttributeDomain,
    ClosureKind,
    Integrator,
    PixelFilter,
    Projection,
    RayKind,
)
from ...kernels.nodes.instruction_set import (
    Extension,
    Interpolation,
    ObjectValue,
    Op,
    PointValue,
    Quantity,
)
from ...optics.glass import Glass
from ...optics.prescription import Prescription, Surface
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.camera.description import CameraDescription, Panorama, RealLens, Rectangle, SensorFit
from ...scene.description import (
    Attribute,
    Instances,
    Lamp,
    LampKind,
    Mesh,
    SceneDescription,
    SceneObject,
)
from ...scene.materials.description import Image, Lookup, MaterialDescription
from ...scene.materials.expressions import Expression
from ..settings import Region, RenderSettings

Names = Mapping[str, str]  # From the name in the code to the stored one.


def _names(words: str) -> Names:
    """Reads a list of words, each either `name` or `stored=renamed`."""
    return {word.split("=")[-1]: word.split("=")[0] for word in words.split()}


# Records that are stored as a set of named values.
BY_NAME: Mapping[type, Names] = {
    SceneDescription: _names(
        "camera materials world objects instances lamps world_visibility rec709_to_working"
    ),
    SceneObject: _names(
        "mesh materials visibility is_holdout is_shadow_catcher pass_index color link_set lit_by"
    ),
    Mesh: _names(
        "positions triangles corners slots normals normal_domain attributes texture_centre "
        "texture_half_size"
    ),
    Attribute: _names("domain values"),
    Instances: _names("objects to_world random moving motion"),
    Lamp: _names(
        "kind to_world strength radius soft_falloff spot_size_rad spot_blend linear_edge size "
        "spread_rad angle_rad visibility casts_shadow link_set"
    ),
    MaterialDescription: _names("shaders=closures absorption pass_index"),
    Image: _names("pixels tile"),
    CameraDescription: _names(
        "to_world motion projection focal_length_mm orthographic_scale lens panorama "
        "sensor_width_mm sensor_height_mm sensor_fit shift frame_aspect window clip_start "
        "clip_end aperture_radius focus_distance aperture_ratio blades blade_rotation_rad"
    ),
    Panorama: _names(
        "fisheye_factor field_of_view_rad fisheye_focal_length_mm polynomial longitude_rad "
        "latitude_rad cylinder_height"
    ),
    RealLens: _names("prescription film_distance_mm f_number auto_exposure millimetres_per_unit"),
    Prescription: _names("surfaces name source"),
    Surface: _names(
        "radius_mm thickness_mm diameter_mm glass is_stop is_mirror conic aspheric cylinder "
        "obscuration_mm zoom_thicknesses_mm zoom_diameters_mm"
    ),
    Glass: _names("index=ior abbe_number name"),
    RenderSettings: _names(
        "width height border samples sample_offset seed time_limit_s max_depth light_samples "
        "integrator pixel_filter filter_width_px adaptive_threshold transparent_film passes "
        "threads photons_per_pass first_radius radius_alpha"
    ),
}

# Records that are stored as a list of values, in the order given here.
BY_POSITION: Mapping[type, Names] = {
    AttributeKey: _names("kind name"),
    Expression: _names("op inputs mode data"),
    Lookup: _names("tiles interpolation extension"),
    Rectangle: _names("left bottom width height"),
    Region: _names("x y width height"),
}

# Fields that do not change the picture.
LEFT_OUT: Mapping[type, set[str]] = {
    SceneObject: {"name"},
    Mesh: {"name"},
    Lamp: {"name"},
    MaterialDescription: {"name"},
}

# The keys of a material's closures, which are the fields of `Closure`.
CLOSURE_INPUTS = _names(
    "weight roughness ior color normal emission_color emission_strength metallic alpha "
    "diffuse_roughness specular_ior_level transmission_weight coat_weight sheen_weight "
    "thin_film_thickness anisotropic anisotropic_rotation distribution specular_tint thin_wall "
    "thin_film_ior abbe_number medium tangent coat_tint coat_normal sheen_tint coat_roughness "
    "coat_ior sheen_roughness subsurface_weight subsurface_anisotropy fresnel_type conductor_ior "
    "extinction"
)

# These follow from the release of Blender and not from the scene, so work outlives an upgrade.
CLOSURE_INPUTS_LEFT_OUT = {"follows_cycles_5_3"}

# A member that is not listed is stored under its own name. Enumerations that are not here, such
# as a pattern's options, reach an expression as numbers, and so must keep those.
MEMBERS: Mapping[type[enum.Enum], Names] = {
    RayKind: _names("CAMERA DIFFUSE GLOSSY TRANSMISSION SHADOW"),
    AttributeDomain: _names("ABSENT VERTEX CORNER TRIANGLE"),
    AttributeKind: _names("UV TANGENT COLOR NAMED UNDEFORMING"),
    LampKind: _names("POINT SPOT RECTANGLE ELLIPSE SUN"),
    SensorFit: _names("AUTO HORIZONTAL VERTICAL"),
    Projection: _names(
        "PERSPECTIVE ORTHOGRAPHIC LENS SPHERICAL EQUIRECTANGULAR FISHEYE_EQUIDISTANT "
        "FISHEYE_EQUISOLID FISHEYE_LENS_POLYNOMIAL MIRRORBALL CENTRAL_CYLINDRICAL "
        "EQUIANGULAR_CUBEMAP_FACE"
    ),
    PixelFilter: _names("BLACKMAN_HARRIS GAUSSIAN BOX"),
    Integrator: _names("AUTO PATH PHOTON"),
    FilmPass: _names(
        "COMBINED CAUSTICS ALBEDO NORMAL DENOISING_ALBEDO DENOISING_NORMAL DEPTH RANGE "
        "APPARENT_RANGE POSITION UV OBJECT_INDEX MATERIAL_INDEX RAY_ORIGIN RAY_DIRECTION"
    ),
    ClosureKind: _names(
        "DIFFUSE GLOSSY GLASS REFRACTION TRANSPARENT EMISSION PRINCIPLED METALLIC TRANSLUCENT "
        "SHEEN HOLDOUT"
    ),
    Op: _names(
        "ADD SUBTRACT MULTIPLY DIVIDE MULTIPLY_ADD MINIMUM MAXIMUM CLAMP MIX FLOOR TRUNCATE "
        "ABSOLUTE SQUARE_ROOT LESS SELECT ARCTAN2 POWER LOGARITHM EXPONENTIAL SINE COSINE FRESNEL "
        "LANE WITH_LANE DOT CROSS NORMALIZE TRANSFORM RAMP RGB_TO_HSV HSV_TO_RGB DECODE_SRGB "
        "EQUIRECTANGULAR CHECKER HASH NOISE VORONOI GABOR BRICK IMAGE ATTRIBUTE GENERATED "
        "MESH_NORMAL POINT OBJECT TO_OBJECT TO_WORLD TO_CAMERA FROM_CAMERA TO_WINDOW"
    ),
    PointValue: _names(
        "POSITION NORMAL GEOMETRIC_NORMAL OUTGOING EDGE1 EDGE2 WEIGHTS FOOTPRINT IS_BACKFACING "
        "RAY_KINDS RAY_FLAGS RAY_LENGTH DEPTH DEPTHS"
    ),
    ObjectValue: _names("COLOR PASS_INDEX RANDOM"),
    Quantity: _names("POINT VECTOR NORMAL"),
    Interpolation: _names("LINEAR CLOSEST CUBIC"),
    Extension: _names("REPEAT EXTEND CLIP MIRROR"),
}
