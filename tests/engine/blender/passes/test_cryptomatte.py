"""Cryptomatte's ids, coverage and metadata."""

import json

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from calibration_rig import open_image_io
from pass_rig import coverage, ranks, rendered

from seidel.engine.scene import cryptomatte
from studio import build, every_pass

MATTES = "CryptoObject", "CryptoMaterial", "CryptoAsset"


def switch_on(scene):
    for kind in "object", "material", "asset":
        setattr(scene.view_layers[0], f"use_pass_cryptomatte_{kind}", True)


def manifests(folder):
    """By matte, from the header of the last render."""
    settings = bpy.context.scene.render.image_settings
    assert settings.file_format == "OPEN_EXR_MULTILAYER"
    bpy.data.images["Render Result"].save_render(str(folder / "mattes.exr"))
    file = open_image_io().ImageInput.open(str(folder / "mattes.exr"))
    header = {each.name: each.value for each in file.spec().extra_attribs}
    file.close()
    keys = [name[:-4] for name in header if name.startswith("cryptomatte/") and name[-4:] == "name"]
    return {
        (key, header[key + "name"], header[key + "hash"], header[key + "conversion"]): json.loads(
            header[key + "manifest"]
        )
        for key in keys
    }


@pytest.mark.parametrize(
    ("text", "bits"),
    [("", 0), ("hello", 0x248BFA47), ("The quick brown fox jumps over the lazy dog", 0x2E4FF723)],
)
def test_the_hash_gives_murmur_hash_3s_published_values(text, bits):
    assert cryptomatte.murmur_hash(text) == bits


def test_no_id_is_infinite_nan_or_denormal():
    ids = np.abs([cryptomatte.id_of(str(number)) for number in range(2000)])
    assert (np.isfinite(ids) & (ids >= np.finfo(np.float32).tiny)).all()


def test_ids_coverage_and_manifests_equal_cycles(tmp_path):
    scene = every_pass.scene((48, 32))
    switch_on(scene)
    objects = scene.objects
    objects["Metal"].name = "Kugel für Zoë 球"
    objects["Glow"].data.materials.clear()
    build.place(objects["Wax"].data, (-1.6, -1.2, 0.4), 0.4).name = "Linked duplicate"
    veil = build.material("BsdfPrincipled", Alpha=0.3)
    build.place(build.plane(veil), (0, -2, 1.5), 0.5)
    kit = bpy.data.collections.new("Kit")
    part = bpy.data.objects.new("Part", build.cube(build.diffuse()))
    part.parent = bpy.data.objects.new("Root", None)
    kit.objects.link(part)
    kit.objects.link(part.parent)
    instancer = build.place(None, (0.8, -1.8, 0.3), 0.3)
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit

    expected, cycles_manifests = rendered("CYCLES", 128), manifests(tmp_path)
    measured, our_manifests = rendered(samples=128), manifests(tmp_path)
    assert our_manifests.keys() == cycles_manifests.keys() and len(our_manifests) == len(MATTES)
    for key, manifest in our_manifests.items():
        assert manifest.items() <= cycles_manifests[key].items()
        matte = key[1].removeprefix("ViewLayer.")
        listed = {0.0, *map(cryptomatte.id_of, manifest)}
        assert set(np.unique(ranks(expected, matte)[0]).tolist()) <= listed
        for name in manifest:
            ours, theirs = coverage(measured, matte, name), coverage(expected, matte, name)
            assert np.abs(ours - theirs).sum() <= 0.05 * theirs.sum(), name


def test_any_name_stays_text_in_the_manifest(scene, tmp_path):
    switch_on(scene)
    name = 'a "b" \\ {c}, %s\t'
    build.place(build.cube(build.diffuse())).name = name
    build.camera((0, -9, 0))
    assert coverage(rendered(samples=1), "CryptoObject", name).max() == 1
    assert any(name in manifest for manifest in manifests(tmp_path).values())


def test_coverage_follows_the_lenss_blur_and_distortion(scene):
    switch_on(scene)
    scene.render.film_transparent = True
    build.place(build.cube(build.diffuse()), (0.3, 0, 0.2), 0.2)
    camera = build.camera((0, -1, 0)).data
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "WIDE_22"
    camera.dof.use_dof, camera.dof.focus_distance, camera.dof.aperture_fstop = True, 0.1, 2.8
    passes = rendered(samples=16)
    alpha = passes["Combined"][..., 3]
    assert ((alpha > 0.1) & (alpha < 0.9)).sum() > 60
    np.testing.assert_allclose(coverage(passes, "CryptoObject", "Cube"), alpha, atol=1e-4)


def test_a_pixel_with_too_many_names_keeps_the_largest_and_the_total(scene):
    switch_on(scene)
    scene.view_layers[0].pass_cryptomatte_depth = 4
    scene.render.resolution_x = scene.render.resolution_y = 4
    build.place(build.plane(build.diffuse()), scale=9).name = "Floor"
    speck = build.plane(build.diffuse())
    for x, y in np.mgrid[-1:1:0.1, -1:1:0.1].reshape(2, -1).T:
        build.place(speck, (x, y, 0.01), 0.025)
    build.camera((0, 0, 2))
    passes = rendered(samples=64)
    assert coverage(passes, "CryptoObject", "Floor").min() > 0.5
    np.testing.assert_allclose(ranks(passes, "CryptoObject")[1].sum(axis=2), 1, atol=1e-5)


def test_an_empty_scene_has_empty_mattes(scene):
    switch_on(scene)
    build.camera((0, -1, 0))
    assert not rendered(samples=1)["CryptoObject00"].any()
