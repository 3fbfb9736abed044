"""Renders of disjoint sample ranges, saved as EXR and merged."""

import dataclasses
import subprocess

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
if hasattr(bpy.utils, "expose_bundled_modules"):
    bpy.utils.expose_bundled_modules()
import OpenImageIO as oiio
from farm_rig import assert_same_picture, caustic_scene

from seidel.engine.errors import SeidelError
from seidel.engine.render.farm import merge
from studio import ROOT, render


@pytest.fixture
def part(tmp_path):
    """Renders a range of the open scene to a file."""
    caustic_scene()

    def render_part(offset, samples, file_format="OPEN_EXR", name=None, depth="32"):
        scene, path = bpy.context.scene, tmp_path / (name or f"{offset}+{samples}.exr")
        scene.seidel.sample_offset, scene.seidel.samples = offset, samples
        output = scene.render.image_settings
        if bpy.app.version >= (5, 0):
            output.media_type = "MULTI_LAYER_IMAGE" if "MULTI" in file_format else "IMAGE"
        output.file_format, output.color_depth = file_format, depth
        scene.render.filepath = str(path)
        bpy.ops.render.render(write_still=True)
        return path

    return render_part


def channels(path):
    file, found, part = oiio.ImageInput.open(str(path)), {}, 0
    while file.seek_subimage(part, 0):
        names = file.spec().channelnames
        found |= zip(names, np.moveaxis(file.read_image("float"), 2, 0), strict=True)
        part += 1
    file.close()
    return found


def stamp(path):
    return merge.Stamp.from_text(oiio.ImageBuf(str(path)).spec()["seidel.ViewLayer"])


@pytest.mark.parametrize("integrator", ["AUTO", "PATH", "PHOTON"])
def test_unequal_ranges_merge_into_the_one_long_render(part, tmp_path, integrator):
    # Large enough for everything that a render learns about its frame before it starts.
    caustic_scene(size=(128, 72)).seidel.integrator = integrator
    files = [{"name": path.name} for path in (part(3, 4), part(0, 3), part(7, 1))]
    assert bpy.ops.seidel.merge_renders(directory=str(tmp_path), files=files) == {"FINISHED"}
    merged = render.read_image(tmp_path / "merged.exr")
    assert_same_picture(merged, render.read_image(part(0, 8)))
    assert np.abs(merged - render.read_image(tmp_path / "3+4.exr")).max() > 0.01


def test_every_pass_of_every_view_layer_is_merged(part, tmp_path):
    scene = bpy.context.scene
    first, second = scene.view_layers[0], scene.view_layers.new("ViewLayer.001")
    first.use_pass_z = first.use_pass_normal = first.seidel.use_pass_caustics = True

    def layered(offset, samples, second_samples):
        second.samples = second_samples
        return part(offset, samples, "OPEN_EXR_MULTILAYER")

    merge.merge([layered(0, 3, 3), layered(3, 4, 1)], tmp_path / "merged.exr")
    merged, whole = channels(tmp_path / "merged.exr"), channels(layered(0, 7, 4))
    assert merged.keys() == whole.keys() and "ViewLayer.001.Combined.R" in merged
    assert whole["ViewLayer.Caustics.R"].max() > 0
    assert np.array_equal(merged["ViewLayer.Depth.Z"], whole["ViewLayer.Depth.Z"])
    for name, pixels in whole.items():
        np.testing.assert_allclose(merged[name], pixels, rtol=1e-5, atol=1e-6, err_msg=name)


def test_a_merged_file_takes_more_samples_but_none_twice(part, tmp_path):
    total = tmp_path / "total.exr"
    merge.merge([part(0, 2, depth="16"), part(4, 2)], total)
    merge.merge([total, part(2, 2)], total)
    assert stamp(total).samples == 6
    whole = render.read_image(part(0, 6))
    np.testing.assert_allclose(render.read_image(total), whole, rtol=1e-3, atol=1e-5)
    before = total.read_bytes()
    with pytest.raises(SeidelError, match="both hold samples 5 to 5"):
        merge.merge([total, part(5, 3)], total)
    assert total.read_bytes() == before and not list(tmp_path.glob("*.partial"))


def test_a_time_limit_stamps_the_samples_that_were_really_rendered(part):
    bpy.context.scene.seidel.time_limit = 1e-4
    ((first, end),) = stamp(part(5, 100_000)).ranges
    assert first == 5 < end < 1000


def test_ranges_do_not_sample_adaptively(part, tmp_path):
    settings = bpy.context.scene.seidel
    settings.use_adaptive_sampling, settings.adaptive_threshold = True, 0.5
    first, later = part(0, 40), part(40, 40)
    assert stamp(first).is_adaptive and not stamp(later).is_adaptive
    assert "adaptive" in merge.merge([first, later], tmp_path / "merged.exr")[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scene: setattr(scene.objects["Ball"].location, "x", 0.01), "different scenes"),
        (lambda scene: setattr(scene.seidel, "max_depth", 5), "different scenes"),
        (lambda scene: setattr(scene.cycles, "film_exposure", 2), "different scenes"),
        (lambda scene: setattr(scene.render, "resolution_x", 33), "differ in size"),
        (lambda scene: setattr(scene.view_layers[0], "use_pass_z", True), "different passes"),
    ],
)
def test_renders_of_different_things_are_refused(part, tmp_path, change, message):
    first = part(0, 1, "OPEN_EXR_MULTILAYER")
    change(bpy.context.scene)
    with pytest.raises(SeidelError, match=message):
        merge.merge([first, part(1, 1, "OPEN_EXR_MULTILAYER")], tmp_path / "merged.exr")
    assert not (tmp_path / "merged.exr").exists()


def test_other_files_are_refused_by_name(part, tmp_path):
    good, cut = part(0, 1), part(1, 1, name="cut.exr")
    cut.write_bytes(cut.read_bytes()[:-1000])
    (tmp_path / "text.exr").write_text("no picture")
    png = part(2, 1, "PNG", "picture.png", "8")
    oiio.ImageBuf(oiio.ImageSpec(32, 24, 4, "float")).write(str(tmp_path / "foreign.exr"))
    for name in ("cut.exr", "text.exr", png.name, "foreign.exr", "absent.exr"):
        with pytest.raises(RuntimeError, match=name):
            bpy.ops.seidel.merge_renders(files=[{"name": str(p)} for p in (good, tmp_path / name)])
    with pytest.raises(SeidelError, match="Cannot write"):
        merge.merge([good, part(1, 1)], tmp_path / "absent" / "merged.exr")


def test_denoised_renders_merge_by_their_noisy_pass_or_not_at_all(tmp_path):
    def denoised(first, names, values):
        spec = oiio.ImageSpec(2, 2, len(names), "float")
        spec.channelnames = names
        plain = merge.Stamp("scene", ((first, first + 1),))
        spec["seidel.L"] = dataclasses.replace(plain, is_denoised=True).to_text()
        picture = oiio.ImageBuf(spec)
        oiio.ImageBufAlgo.fill(picture, values)
        picture.write(str(tmp_path / f"{first}.exr"))
        return tmp_path / f"{first}.exr"

    names, output = ("L.Combined.R", "L.Noisy Image.R"), tmp_path / "merged.exr"
    merge.merge([denoised(0, names, (9, 1)), denoised(1, names, (9, 3))], output)
    assert np.all(channels(output)["L.Combined.R"] == 2)
    with pytest.raises(SeidelError, match="denoised"):
        merge.merge([denoised(n, ("R",), (9,)) for n in (0, 1)], output)


def test_the_command_expands_wildcards_itself(part, tmp_path):
    for first in range(3):
        part(first, 1, name=f"shot [v2]/part_{first}.exr")
    output = tmp_path / "merged.exr"
    assert merge.main([str(tmp_path / "shot [v2]" / "part_*.exr"), "-o", str(output)]) == 0
    assert stamp(output).samples == 3
    assert merge.main([str(output), str(tmp_path / "none_?.exr"), "-o", str(output)]) == 1


@pytest.mark.skipif(not bpy.app.binary_path, reason="Blender as a module has no command line")
def test_the_command_merges_and_its_status_tells_a_refusal(part, tmp_path, monkeypatch):
    repository = tmp_path / "profile" / "extensions" / "user_default"
    repository.mkdir(parents=True)
    (repository / "any_name").symlink_to(ROOT, target_is_directory=True)
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path / "profile"))
    blender = bpy.app.binary_path, "--factory-startup", "--addons", "bl_ext.user_default.any_name"
    output = tmp_path / "merged.exr"

    def status(*parts):
        return subprocess.run([*blender, "-c", "seidel_merge", *parts, "-o", output]).returncode

    assert status(part(0, 2), part(1, 2)) == 1 and not output.exists()
    assert status(part(0, 2), part(2, 1)) == 0 and stamp(output).samples == 3
