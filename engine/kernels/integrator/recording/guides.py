"""Cycles' Denoising Data. A mostly shiny surface leaves some of it to what it reflects."""

from ....compiler import Vec3, inline, noinline
from ...bsdf.components import component_colours
from ...bsdf.lobes import Lobe, LobeKind
from ...film.buffer import add_to_channel, add_to_pass
from ...film.passes import FilmPass
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import average, smoothstep, transform_transposed
from ..params import IntegratorParams
from ..state import Path
from ..workspace import Workspace

_MATTE_ALPHA = 0.15  # From this width on, a lobe counts as matte.
_MATTE_SURFACE = 0.5  # A surface with this share of matte lobes leaves nothing to its reflections.
_BACKWARDS = Vec3(0.0, 0.0, -1.0)


@inline
def _roughness_of(lobe: Lobe) -> float:
    if lobe.kind == LobeKind.MICROFACET:
        return lobe.roughness
    return 0.0 if lobe.kind == LobeKind.DELTA else 1.0


@noinline
def record_guides(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """For the surface that has just been shaded. Normals are in the camera's space."""
    film, bsdf, pixel = params.film, work.bsdf, path.camera.pixel
    weight = path.throughput * (path.camera.weight * path.passes.guide_share)
    total, shiny, roughness = 0.0, 0.0, 0.0
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        total += lobe.chance
        shiny += lobe.chance * (1 - smoothstep(_roughness_of(lobe) ** 2 / _MATTE_ALPHA))
        roughness += lobe.chance * _roughness_of(lobe)
    opaque = average(weight) * max(1 - average(bsdf.transparency), 0.0)
    add_to_channel(film, pixel, FilmPass.GUIDE_DEPTH, 0, work.surface.point.history.length * opaque)
    path.passes.guide_share_left = 0.0
    if not total > 0:
        return

    specular = BLACK
    if shiny > 0:
        reflective = bsdf.albedo - component_colours(bsdf).diffuse
        specular = reflective * min(shiny / max(average(reflective), 1e-30), 1.0)
    settled = smoothstep((1 - shiny / total) / _MATTE_SURFACE)
    normal = transform_transposed(scene.camera.to_world, bsdf.normal)
    normal *= average(weight) * settled * total / bsdf.total_chance
    add_to_pass(film, pixel, FilmPass.GUIDE_NORMAL, normal)
    add_to_pass(film, pixel, FilmPass.GUIDE_ALBEDO, (bsdf.albedo - specular) * weight * settled)
    if path.history.depth == 0:
        add_to_pass(film, pixel, FilmPass.GUIDE_SPECULAR_ALBEDO, specular * weight)
        add_to_channel(
            film, pixel, FilmPass.GUIDE_ROUGHNESS, 0, roughness / total * average(weight)
        )
    path.passes.guide_share_left = (1 - settled) * shiny / total


@inline
def record_volume_guides(params: IntegratorParams, path: Path, albedo: Spectrum) -> None:
    """`albedo` includes the path's weight."""
    film, pixel, albedo = params.film, path.camera.pixel, albedo * path.passes.guide_share
    add_to_pass(film, pixel, FilmPass.GUIDE_ALBEDO, albedo)
    add_to_pass(film, pixel, FilmPass.GUIDE_NORMAL, _BACKWARDS * average(albedo))
    path.passes.guide_share = 0.0
