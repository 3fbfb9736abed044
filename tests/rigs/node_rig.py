"""Showing the value of a node's output in a picture that both engines render without noise."""

import bpy

from studio import build, render

# Both engines then take their one sample at the centre of each pixel.
PINPOINT = {"pixel_filter_type": "BLACKMAN_HARRIS", "filter_width": 0.01}
LIFT = 5  # So that negative values show, and so that zero differs from the black world.


def render_pinpoint(engine):
    render.configure(engine, 1, max_depth=1)
    for name, value in PINPOINT.items():
        setattr(getattr(bpy.context.scene, engine.lower()), name, value)
    bpy.ops.render.render()
    return render.result()


def both_engines():
    return (render_pinpoint(engine)[..., :3] - LIFT for engine in ("SEIDEL", "CYCLES"))


def showing(kind, output=0, **settings):
    """A material that emits an output of a node, which is named "Shown"."""
    material = build.emission()
    material.cycles.emission_sampling = "NONE"
    node, lift = build.add_node(material, kind), build.add_node(material, "VectorMath")
    node.name, lift.name = "Shown", "Lift"
    for name, value in settings.items():
        setattr(node, name, value)
    material.node_tree.links.new(node.outputs[output], lift.inputs[0])
    lift.inputs[1].default_value = (LIFT,) * 3
    build.set_inputs(material.node_tree.nodes["Shader"], Color=lift.outputs[0])
    return material


def look_down_on_row(count, pixels_each=4):
    """At squares of side 2, the first at the origin and the others along x."""
    output = bpy.context.scene.render
    output.resolution_x, output.resolution_y = count * pixels_each, pixels_each
    build.camera((count - 1, 0, 5), (count - 1, 0, 0), type="ORTHO", ortho_scale=2 * count)


def row_of(materials, make_mesh=lambda: build.plane(None)):
    look_down_on_row(len(materials))
    objects = [build.place(make_mesh(), (2 * index, 0, 0)) for index in range(len(materials))]
    for obj, material in zip(objects, materials, strict=True):
        obj.data.materials[0] = material
    return objects


def differing(cases, tolerance):
    """Renders a `row_of` one material for each case. Returns the cases where engines disagree."""
    ours, theirs = (each.reshape(4, len(cases), 4, 3).swapaxes(0, 1) for each in both_engines())
    assert (theirs > -LIFT).all()
    return {
        case: (a[1, 1].round(3).tolist(), b[1, 1].round(3).tolist())
        for case, a, b in zip(cases, ours, theirs, strict=True)
        if (abs(a - b) > tolerance * abs(b).clip(1)).any()
    }
