"""Small node trees that, between them, use every supported node in each of its modes."""

import functools
import itertools

import bpy
import ies_files
import numpy as np

IS_BLENDER_5 = bpy.app.version >= (5, 0)


class Tree:
    """Builds a tree a node at a time. Capitalised arguments are inputs; others are settings."""

    def __init__(self, tree, folder):
        self.tree, self.folder = tree, folder

    def __call__(self, kind, *inputs, out=0, **named):
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        for name, value in named.items():
            if name.islower():
                setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        by_name = {socket.name.replace(" ", "_"): socket for socket in sockets}
        pairs = [(by_name[name], value) for name, value in named.items() if name in by_name]
        for socket, value in [*zip(sockets, inputs, strict=False), *pairs]:
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                is_rgb = socket.type == "RGBA" and len(value) == 3
                socket.default_value = (*value, 1) if is_rgb else value
        outputs = [socket for socket in node.outputs if socket.enabled]
        if isinstance(out, int):
            return outputs[out] if outputs else node
        return next(socket for socket in outputs if out in (socket.identifier, socket.name))

    def vector(self, seed=0, scale=1.5, centre=0.0):
        """One of several vectors that vary over the object, each in a way of its own."""
        turn = np.random.default_rng(seed).uniform(0, 6, 3)
        return self("Mapping", self("TexCoord", out="Object"), [centre] * 3, turn, [scale] * 3)

    def number(self, seed=0, scale=1.5, centre=0.0):
        return self("SeparateXYZ", self.vector(seed, scale, centre))

    def color(self, seed=0):
        return self.vector(seed, 0.5, 0.5)

    def image(self, is_float=False, space=None, alpha=None, name="picture", seed=0, grey=False):
        pixels = np.random.default_rng(seed).random((5, 6, 4), np.float32)
        pixels[..., 3] = 1 if grey else pixels[..., 3] * 0.7 + 0.3
        pixels[..., :3] = pixels[..., :1] if grey else pixels[..., :3]
        if alpha == "PREMUL":
            name = f"{name}.premultiplied"
            pixels[..., :3] *= pixels[..., 3:]
        source = bpy.data.images.new(name, 6, 5, alpha=True, float_buffer=is_float)
        source.pixels.foreach_set(pixels.ravel())
        source.file_format = "OPEN_EXR" if is_float else "PNG"
        path = self.folder / f"{name}{'.exr' if is_float else '.png'}"
        if not path.exists():
            source.save(filepath=str(path))
        image = bpy.data.images.load(str(path))
        image.alpha_mode = alpha or image.alpha_mode
        image.colorspace_settings.name = space or ("Linear Rec.709" if is_float else "sRGB")
        return image


def items(kind, setting):
    return getattr(bpy.types, f"ShaderNode{kind}").bl_rna.properties[setting].enum_items.keys()


def case(kind, make_inputs=lambda t: (), **named):
    """A name and a builder. Settings that are functions are given the tree."""

    def make(t):
        values = {name: value(t) if callable(value) else value for name, value in named.items()}
        return t(kind, *make_inputs(t), **values)

    words = [f"{name}={value}" if not callable(value) else name for name, value in named.items()]
    return " ".join([kind, *words]), make


def each(kind, make_inputs=lambda t: (), **choices):
    """A case for every combination of the settings that are lists."""
    lists = [value if isinstance(value, list) else [value] for value in choices.values()]
    for values in itertools.product(*lists):
        yield case(kind, make_inputs, **dict(zip(choices, values, strict=True)))


def numbers(t):
    return [t.number(seed) for seed in range(6)]


def vectors(t):
    return [t.vector(seed) for seed in range(6)]


def colors(t):
    return [t.color(seed) for seed in range(3)]


def place(t):
    return t.vector(1, 0.7)


def factor(t):
    return t.number(7, 0.7, 0.5)


def converters():
    yield from each("Math", numbers, operation=items("Math", "operation"))
    yield from each("Math", numbers, use_clamp=True)
    yield from each("VectorMath", vectors, operation=items("VectorMath", "operation"))
    yield from each("Clamp", numbers, clamp_type=["MINMAX", "RANGE"])
    ranges = {"interpolation_type": items("MapRange", "interpolation_type"), "clamp": [False, True]}
    yield from each("MapRange", numbers, **ranges)
    yield from each("MapRange", vectors, data_type="FLOAT_VECTOR", **ranges)
    yield from each("CombineXYZ", numbers)
    yield from each("SeparateXYZ", vectors, out=[0, 1, 2])
    yield from each("RGBToBW", colors)
    yield from each("Blackbody", lambda t: [t.number(0, 6000, 6500)])
    yield from each("Blackbody", Temperature=[900, 1900, 3200])
    yield from each("Wavelength", lambda t: [t.number(0, 250, 560)])
    yield from each("Mapping", vectors, vector_type=items("Mapping", "vector_type"))
    yield from each(
        "Mapping",
        Vector=place,
        vector_type=["TEXTURE", "NORMAL"],
        Rotation=(1, 2, 3),
        Scale=(1, -2, 3),
    )
    turns = items("VectorRotate", "rotation_type")
    yield from each("VectorRotate", vectors, rotation_type=turns, invert=[False, True])
    for source, target in itertools.permutations(["WORLD", "OBJECT", "CAMERA"], 2):
        spaces = {"convert_from": source, "convert_to": target}
        yield from each(
            "VectorTransform", vectors, vector_type=["POINT", "VECTOR", "NORMAL"], **spaces
        )
    yield from each("Normal", vectors, out=[0, 1])


def bent_curves(kind, extend):
    def make(t):
        result = t(kind, 0.8, t.vector(0, 1.3, 0.3))
        mapping = result.node.mapping
        mapping.extend = extend
        for index, curve in enumerate(mapping.curves):
            curve.points.new(0.3 + 0.1 * index, 0.7 - 0.15 * index)
        mapping.update()
        return result

    return f"{kind} {extend}", make


def color_ramp(interpolation, out):
    def make(t):
        result = t("ValToRGB", factor(t), out=out)
        result.node.color_ramp.interpolation = interpolation
        result.node.color_ramp.elements.new(0.4).color = (1, 0.2, 0, 0.3)
        return result

    return f"ValToRGB {interpolation} {out}", make


def color_nodes():
    def mixed(t):
        return [factor(t), t.vector(1, 0.8, 0.5), t.vector(2, 0.8, 0.5)]

    def blended(t):
        return [factor(t), *colors(t)]

    yield from each("Mix", blended, data_type="RGBA", blend_type=items("Mix", "blend_type"))
    yield from each("Mix", mixed, data_type="RGBA", clamp_factor=False, clamp_result=[False, True])
    yield from each("Mix", mixed, data_type=["FLOAT", "VECTOR"])
    yield from each("Mix", vectors, data_type="VECTOR", factor_mode="NON_UNIFORM")
    yield from each("MixRGB", mixed, blend_type=["ADD", "BURN", "DODGE"], use_clamp=[False, True])
    yield from each("HueSaturation", lambda t: [*[factor(t)] * 4, t.color()])
    yield from each("Invert", mixed)
    yield from each("Gamma", lambda t: [t.vector(), t.number(1, 1, 1.5)])
    yield from each("BrightContrast", lambda t: [t.color(), *numbers(t)])
    models = ["RGB", "HSV", "HSL"]
    yield from each("SeparateColor", colors, mode=models, out=[0, 1, 2])
    yield from each(
        "CombineColor", lambda t: [t.number(i, 0.5, 0.5) for i in range(3)], mode=models
    )
    for model in () if IS_BLENDER_5 else ("RGB", "HSV"):
        yield from each(f"Separate{model}", colors, out=[0, 2])
        yield from each(f"Combine{model}", lambda t: [t.number(i, 0.5, 0.5) for i in range(3)])
    for kind in ("RGBCurve", "VectorCurve", "FloatCurve"):
        yield from (bent_curves(kind, extend) for extend in ("HORIZONTAL", "EXTRAPOLATED"))
    for interpolation in ("LINEAR", "CONSTANT", "B_SPLINE"):
        yield from (color_ramp(interpolation, out) for out in ("Color", "Alpha"))


def tilted_normal(t):
    return t("VectorMath", t.vector(3), operation="NORMALIZE")


def true_normal(t):
    return t("NewGeometry", out="True Normal")


def inputs():
    yield from each("TexCoord", out=[*range(7)])
    yield from each("TexCoord", out="Object", object=lambda t: bpy.context.scene.camera)
    yield from each("NewGeometry", out=[*range(9)])
    yield from each("UVMap", uv_map=["", "Second"])
    yield from each("Tangent", axis=["X", "Y", "Z"])
    yield from each("Tangent", direction_type="UV_MAP", uv_map=["", "Second"])
    yield from each("ObjectInfo", out=[*range(6)])
    # On a mesh these have nothing to describe. tests/engine/blender/export/test_hair.py has more.
    yield from each("HairInfo", out=[0, 3, 4])
    yield from each("PointInfo", out=[0, 1])
    yield from each("ParticleInfo", out=[1, 4])
    yield from each("Attribute", attribute_name=["Paint", "Heat", "Second", "Absent"], out=[0, 1])
    yield from each("Attribute", attribute_name=["Paint", "Heat"], out=[2, 3])
    yield from each("Attribute", attribute_type="OBJECT", attribute_name="color")
    yield from each("VertexColor", layer_name=["", "Paint", "Absent"], out=[0, 1])
    yield from each("CameraData", out=[0, 1, 2])
    yield from each("LightPath", out=[*range(13)])
    yield from each("LightFalloff", Strength=0.1, Smooth=[0, 20], out=[0, 1, 2])
    yield from each("Fresnel", IOR=[1.45, 0.7])
    yield from each("Fresnel", Normal=tilted_normal)
    yield from each("LayerWeight", Blend=[0.2, 0.5, 0.9], out=[0, 1])
    yield from each("Wireframe", Size=0.03)
    yield from each("Wireframe", Size=0.7, use_pixel_size=True)
    # A lone ball is bare outside and closed inside. test_side_rays.py has the cases with noise.
    yield from each("AmbientOcclusion", Distance=0.05, Normal=true_normal, Color=Tree.color)
    yield from each("AmbientOcclusion", Distance=2, Normal=true_normal, inside=True)
    yield from each("Bevel", Radius=0.001, Normal=tilted_normal)
    if hasattr(bpy.types, "ShaderNodeRaycast"):
        yield from each("Raycast", Direction=Tree.vector, only_local=True, out=[2, 4])
    yield from each("Value")
    yield from each("RGB")
    yield from each(
        "NormalMap", Color=Tree.color, Strength=[1, 0.4, 2], space=items("NormalMap", "space")
    )
    yield from each("NormalMap", Color=Tree.color, uv_map="Second")
    heights = {
        "generated": lambda t: t("TexNoise", Scale=1, Detail=0),
        "uv": lambda t: t("SeparateXYZ", t("UVMap", uv_map="Second")),
    }
    for name, height in heights.items():
        for label, make in each(
            "Bump", Height=height, Distance=0.3, Strength=0.8, invert=[False, True]
        ):
            yield f"{label} {name}", make
    if IS_BLENDER_5:
        yield from each("NormalMap", Color=Tree.color, convention="DIRECTX")
        yield from each("GeometryNodeInputSceneTime", out=[0, 1])
        yield from each("FunctionNodeInputBool", boolean=True)
        yield from each("FunctionNodeInputInt", integer=2)
        yield from each("FunctionNodeInputVector", vector=(0.1, 0.5, 0.9))
        yield from each("NodeImplicitConversion", colors, data_type="FLOAT")


def mapped_checker(t):
    result = t("TexChecker", Scale=2)
    mapping = result.node.texture_mapping
    mapping.translation, mapping.rotation, mapping.scale = (0.1, 0.2, 0.3), (1, 2, 3), (1, 2, 0.5)
    mapping.mapping_x, mapping.mapping_y = "Y", "NONE"
    return result


def patterns():
    dimensions = ["1D", "2D", "3D", "4D"]
    common = {"Vector": place, "W": Tree.number, "Scale": 2}
    yield from each("TexChecker", out=[0, 1])
    yield "TexChecker with its own mapping", mapped_checker
    yield from each(
        "TexGradient", Vector=place, gradient_type=items("TexGradient", "gradient_type")
    )

    def cells(t):
        return t("VectorMath", t.vector(0, 1.5, 3), operation="FLOOR")

    yield from each("TexWhiteNoise", Vector=cells, W=0.7, noise_dimensions=dimensions, out=[0, 1])
    yield from each("TexNoise", **common, noise_dimensions=dimensions, Distortion=[0, 1], out=1)
    fractals = {"noise_type": items("TexNoise", "noise_type"), "Offset": 0.7, "Gain": 1.5}
    yield from each("TexNoise", **common, **fractals, Detail=[0, 2.4], normalize=False)
    yield from each("TexNoise", Detail=factor, Roughness=factor, Lacunarity=2.5)
    cellular = {**common, "voronoi_dimensions": dimensions, "Randomness": 0.9}
    yield from each("TexVoronoi", **cellular, feature=["F1", "F2", "SMOOTH_F1"], out=[0, 1, 2])
    yield from each("TexVoronoi", **cellular, feature=["DISTANCE_TO_EDGE", "N_SPHERE_RADIUS"])
    yield from each("TexVoronoi", **common, voronoi_dimensions="4D", out="W")
    yield from each(
        "TexVoronoi", **common, distance=items("TexVoronoi", "distance"), normalize=True
    )
    layered = {**common, "Scale": 1, "Detail": 1.5, "normalize": [False, True]}
    yield from each("TexVoronoi", **layered, feature="F2", out=[0, 1, 2])
    yield from each("TexVoronoi", **layered, feature="DISTANCE_TO_EDGE")
    waves = {"Vector": place, "Scale": 0.5, "Phase_Offset": 1}
    yield from each("TexWave", **waves, bands_direction=items("TexWave", "bands_direction"))
    yield from each(
        "TexWave", **waves, wave_type="RINGS", rings_direction=items("TexWave", "rings_direction")
    )
    yield from each("TexWave", **waves, Distortion=3, wave_profile=["SIN", "SAW", "TRI"])
    yield from each(
        "TexMagic", Vector=place, Scale=0.5, turbulence_depth=[0, 2, 10], Distortion=[0, 1.3]
    )
    yield from each("TexMagic", Scale=1, out=1)
    yield "TexIES", lambda t: t("TexIES", t.vector(), 0.01, ies=ies_files.as_text(ies_files.UNEVEN))
    yield from each("TexBrick", **common, Mortar_Size=0.06, squash=[1, 0.6], Bias=0.1, out=[0, 1])
    yield from each("TexBrick", **common, Mortar_Smooth=[0, 1], offset_frequency=3, offset=0.3)
    if hasattr(bpy.types, "ShaderNodeTexGabor"):
        grain = {"Vector": place, "Scale": 1, "Anisotropy": [1, 0.4]}
        yield from each("TexGabor", **grain, gabor_type=["2D", "3D"], out=[0, 1, 2])
    if hasattr(bpy.types, "ShaderNodeRadialTiling"):
        polygons = {"Vector": Tree.vector, "Sides": [2.5, 3, 4.3], "Roundness": [0, 0.6, 1]}
        yield from each("RadialTiling", **polygons, normalize=[False, True])
        yield from each("RadialTiling", **polygons, out=2)
        yield from each("RadialTiling", Vector=Tree.vector, Sides=[5, 3.6], out=[1, 3])
        yield from each("RadialTiling", Vector=Tree.vector, Sides=1, Roundness=[0, 1], out=[0, 2])
        varying = {"Sides": lambda t: t.number(2, 1, 4), "Roundness": factor}
        yield from each("RadialTiling", Vector=Tree.vector, **varying, out=[0, 2])


def udim(packed):
    def make(t):
        for seed, number in enumerate((1001, 1002, 1011)):
            image = t.image(name=f"tile.{number}", seed=seed)
        image.source = "TILED"
        image.filepath = str(t.folder / "tile.<UDIM>.png")
        for number in {1001, 1002, 1011} - {tile.number for tile in image.tiles}:
            image.tiles.new(number)
        image.reload()
        if packed:
            image.pack()
        return t("TexImage", t.vector(0, 1, 1), image=image)

    return f"TexImage UDIM packed={packed}", make


def sequence(t):
    image = t.image(name="frame.0001", seed=1)
    t.image(name="frame.0003", seed=3)
    image.source = "SEQUENCE"
    result = t("TexImage", image=image)
    result.node.image_user.frame_duration, result.node.image_user.frame_offset = 5, 2
    return result


def missing(t):
    image = t.image()
    image.filepath = str(t.folder / "absent.png")
    return t("TexImage", image=image)


def with_alpha(**image):
    def make(t):
        color = t("TexImage", image=t.image(**image))
        return t("VectorMath", color, color.node.outputs["Alpha"])

    return f"TexImage with its alpha {image}", make


def images():
    filters = {"interpolation": ["Linear", "Closest", "Cubic"]}
    picture = {"image": Tree.image, "Vector": Tree.vector}
    yield from each("TexImage", **picture, **filters, extension=items("TexImage", "extension"))
    yield from each("TexImage", image=Tree.image, Vector=Tree.color, projection=["SPHERE", "TUBE"])
    yield from each("TexImage", **picture, projection="BOX", projection_blend=[0, 0.3, 1])
    yield from each(
        "TexEnvironment", **picture, **filters, projection=["EQUIRECTANGULAR", "MIRROR_BALL"]
    )
    yield from each("TexImage", out=[0, 1])
    yield (
        "TexImage opaque and unfiltered",
        lambda t: t("TexImage", image=t.image(alpha="NONE"), interpolation="Closest"),
    )
    yield "TexImage missing", missing
    yield "TexImage sequence", sequence
    yield from map(udim, (False, True))
    kinds = [{"name": "grey", "grey": True}]
    kinds += [{"space": s} for s in ("Non-Color", "Linear Rec.709", "Display P3", "AgX Base sRGB")]
    kinds += [{"is_float": True, "space": space} for space in ("Non-Color", "ACEScg")]
    # Cycles 4 takes a file's alpha to be its format's usual kind, whatever the setting says.
    alphas = ["CHANNEL_PACKED", "NONE", *(("STRAIGHT", "PREMUL") if IS_BLENDER_5 else (None,))]
    kinds += [{"is_float": f, "alpha": alpha} for f in (False, True) for alpha in alphas]
    for kind in kinds:
        yield f"TexImage {kind}", lambda t, kind=kind: t("TexImage", image=t.image(**kind))
        yield with_alpha(**kind)


def group(t, *inputs, socket="NodeSocketVector", body=lambda inner, value: value):
    tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    tree.interface.new_socket("In", socket_type=socket)
    tree.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketColor")
    inner = Tree(tree, t.folder)
    inner("NodeGroupOutput", body(inner, inner("NodeGroupInput")))
    return t("Group", *inputs, node_tree=tree)


def muted_link(t):
    result = t("Invert", 1, (0.2, 0.4, 0.9))
    t.tree.links.new(t.color(), result.node.inputs[1]).is_muted = True
    return result


def repeated(t):
    first, last = (t.tree.nodes.new(f"GeometryNodeRepeat{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    last.repeat_items.new("VECTOR", "Vector")
    first.inputs["Iterations"].default_value = 3
    t.tree.links.new(t.vector(), first.inputs["Vector"])
    t.tree.links.new(
        t("VectorMath", first.outputs["Vector"], operation="COSINE"), last.inputs["Vector"]
    )
    return last.outputs["Vector"]


def bundled(t):
    both = [t.tree.nodes.new(f"Node{verb}Bundle") for verb in ("Combine", "Separate")]
    for node in both:
        node.bundle_items.new("VECTOR", "Place")
    t.tree.links.new(t.vector(), both[0].inputs["Place"])
    t.tree.links.new(both[0].outputs[0], both[1].inputs[0])
    return both[1].outputs["Place"]


def called(t):
    first, last = (t.tree.nodes.new(f"NodeClosure{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    call = t.tree.nodes.new("NodeEvaluateClosure")
    for node in (last, call):
        node.output_items.new("VECTOR", "Place")
    t.tree.links.new(t.vector(), last.inputs["Place"])
    t.tree.links.new(last.outputs[0], call.inputs[0])
    return call.outputs["Place"]


def plumbing():
    def twice(inner, value):
        return group(inner, group(inner, value, body=invert), body=invert)

    def invert(inner, value):
        return inner("Invert", 0.8, value)

    yield "nested groups", lambda t: group(t, t.color(), body=twice)
    yield "a group's own value", lambda t: group(t, (0.1, 0.5, 0.9), body=invert)
    for kind in ("Float", "Int"):
        yield (
            f"a group's {kind} input",
            lambda t, k=kind: group(t, t.number(0, 3), socket=f"NodeSocket{k}"),
        )
    yield (
        "a colour into a group's number",
        lambda t: group(t, t("Invert", 1, t.color()), socket="NodeSocketFloat"),
    )
    yield "a colour as a number", lambda t: t("Math", t("Invert", 1, t.color()), 0)
    yield "a group's checkbox", lambda t: group(t, True, socket="NodeSocketBool")
    yield "a reroute", lambda t: t("NodeReroute", t.color())
    yield "a muted node", lambda t: t("Invert", 1, t.color(), mute=True)
    yield "a muted texture", lambda t: t("Invert", 1, t("TexNoise", mute=True))
    yield "a muted link", muted_link
    if IS_BLENDER_5:
        yield "a repeat zone", repeated
        yield "a bundle", bundled
        yield "a closure", called
        yield "a menu", lambda t: t("GeometryNodeMenuSwitch", "B", t.color(1), t.color(2))


def hills(t):
    return [t("TexNoise", Scale=2, Detail=0)]


def displacements():
    def normal(t):
        return t("NewGeometry", out="Normal")

    for space in ("OBJECT", "WORLD"):
        yield displaced("Displacement", hills, normal, space=space)
    for space in ("OBJECT", "WORLD", "TANGENT"):
        yield displaced("VectorDisplacement", lambda t: [t.color()], normal, space=space)


def values():
    """Each builder gives an output socket, whose value is to be shown."""
    for family in (converters, color_nodes, inputs, patterns, images, plumbing, displacements):
        yield from family()


def displaced(kind, make_inputs, then, **named):
    def make(t):
        t.displacement = t(kind, *make_inputs(t), Scale=0.4, **named)
        return then(t)

    return f"{kind} {named}", make


def absorbing(t):
    t.volume = t("VolumeAbsorption", (0.9, 0.5, 0.1), 2)
    return t("BsdfTransparent")


def filled(kind, t):
    t.volume = t(kind)
    return t("BsdfTransparent")


def hair_shaders():
    """On a mesh, a triangle's edge stands for the hair."""
    lobes = {"component": ["Reflection", "Transmission"], "RoughnessU": 0.3, "RoughnessV": 0.7}
    yield from each("BsdfHair", **lobes)
    yield from each("BsdfHair", **lobes, Offset=0.2, Tangent=Tree.vector)
    rough = {"Roughness": 0.5, "Offset": 0.1}
    yield from each("BsdfHairPrincipled", **rough, Color=Tree.color, model=["CHIANG", "HUANG"])
    varied = {"Random": factor, "Random_Color": 0.5, "Random_Roughness": 0.3}
    pigment = {"Melanin": 0.4, "Melanin_Redness": 0.3, "Tint": (0.9, 0.5, 0.9)}
    yield from each("BsdfHairPrincipled", **rough, **varied, **pigment, parametrization="MELANIN")
    absorbing = {"parametrization": "ABSORPTION", "Absorption_Coefficient": (0.1, 0.4, 1)}
    yield from each("BsdfHairPrincipled", **rough, **absorbing, Radial_Roughness=0.8, IOR=2)


def shaders():
    """Each builder gives a shader, to be seen under a sun and a sky."""
    rough = {"Color": Tree.color, "Roughness": lambda t: t.number(4, 0.15, 0.55)}
    yield from each("BsdfDiffuse", **rough)
    yield from each("BsdfDiffuse", Normal=lambda t: t("NormalMap", 0.3, t.color()))
    yield from each("BsdfAnisotropic", **rough, Anisotropy=[0, 0.6], Rotation=0.1)
    for kind in ("BsdfGlass", "BsdfRefraction", "BsdfSheen", "BsdfTranslucent", "BsdfTransparent"):
        yield from each(kind, **rough)
    yield from each("BsdfSheen", **rough, distribution="ASHIKHMIN")
    yield from each("Emission", Color=Tree.color, Strength=2)
    yield from each("Background", Color=Tree.color)
    yield from each("MixShader", lambda t: [factor(t), t("BsdfDiffuse"), t("Holdout")])
    yield from each("AddShader", lambda t: [t("BsdfDiffuse"), t.color()])
    base = {"Base_Color": Tree.color, "Roughness": 0.45}
    yield from each("BsdfPrincipled", **base, Metallic=factor, Alpha=0.8)
    yield from each("BsdfPrincipled", **base, Metallic=1, Anisotropic=0.9, Anisotropic_Rotation=0.2)
    yield from each(
        "BsdfPrincipled", **base, Coat_Weight=1, Coat_Roughness=0.4, Coat_Tint=(1, 0.5, 0.2)
    )
    yield from each("BsdfPrincipled", **base, Sheen_Weight=1, Sheen_Tint=(0.2, 1, 0.2))
    yield from each("BsdfPrincipled", **base, Emission_Color=Tree.color, Emission_Strength=1)
    if hasattr(bpy.types, "ShaderNodeBsdfMetallic"):
        yield from each("BsdfMetallic", **base, fresnel_type=["F82", "PHYSICAL_CONDUCTOR"])
    yield from each("BsdfToon", Color=Tree.color, component=["DIFFUSE", "GLOSSY"], Smooth=[0, 0.3])
    yield from hair_shaders()
    yield from each("BsdfRayPortal", Color=Tree.color, Direction=true_normal)
    yield from each("SubsurfaceScattering", Color=Tree.color, Scale=0.02)
    yield "VolumeAbsorption", absorbing
    yield "VolumeInfo", lambda t: t("Emission", t("VectorMath", t("VolumeInfo"), (1, 1, 1)))
    for kind in ("VolumeScatter", "VolumePrincipled", "VolumeCoefficients"):
        if hasattr(bpy.types, f"ShaderNode{kind}"):
            yield kind, functools.partial(filled, kind)
    yield displaced("Displacement", hills, lambda t: t("BsdfDiffuse"))


def worlds():
    """Each builder gives the colour of a world."""
    yield from each("TexEnvironment", image=lambda t: t.image(is_float=True))
    yield from each("TexCoord", out=[*range(7)])
    yield from each("NewGeometry", out=[0, 1, 4])
    yield from each("TexNoise", Scale=2)
    models = [model for model in items("TexSky", "sky_type") if "SCATTERING" in model] or [
        "NISHITA"
    ]
    suns = {"sun_elevation": [0.03, 0.9], "sun_rotation": 2, "sun_disc": False}
    yield from each("TexSky", sky_type=models, **suns)
    yield from each(
        "TexSky", sky_type=models, sun_disc=False, altitude=3000, air_density=2, ozone_density=3
    )
    yield from each("TexSky", sky_type="PREETHAM", sun_direction=(0.48, -0.64, 0.6), turbidity=3)
    hazy = {"sun_direction": [(0.48, -0.64, 0.6), (0, 0.96, 0.28)], "ground_albedo": 0.7}
    yield from each("TexSky", sky_type="HOSEK_WILKIE", turbidity=[2.2, 10], **hazy)
