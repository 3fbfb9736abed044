"""Chooses where a camera path goes from a surface, and whether it goes on at all."""

from ...compiler import Vec3, inline, kernel
from ..bsdf import BsdfSample, delta_glass_branches, sample_bsdf
from ..bsdf.lobes import LobeKind
from ..bsdf.scatter import pick_lobe
from ..geometry.tables import object_of
from ..sampling.sobol import mix_seed
from ..scene import Scene
from ..spectrum import Spectrum
from ..vector_math import clamp, max_component
from .params import IntegratorParams
from .path import Purpose, randoms_for, scale_throughput
from .photon_mis import note_transparency, weigh_scattering
from .queues import Stage, copy_path, enqueue
from .recording.surfaces import record_bounce
from .state import Path
from .subsurface import enter_subsurface
from .vertex import depart, lit_side, visibility_for
from .workspace import Workspace

MAX_BRANCHES = 12  # Paths that may branch off one camera ray.
# Paths with less throughput than this face Russian roulette. One that has only met mirrors and
# glass may yet see a lamp, so it is kept for longer.
_ROULETTE, _SPECULAR_ROULETTE = 0.3, 0.02
_BROAD_PDF, _MOST_NARROWNESS = 0.5, 8.0


@inline
def _survival(path: Path, sample: BsdfSample) -> float:
    """The chance that roulette lets a path go on. It may be over 1."""
    strength = max_component(abs(path.throughput))
    if path.camera.is_specular or path.history.depth == 0:
        return strength / _SPECULAR_ROULETTE
    # A narrow lobe finds a light with little help from light sampling, so its hits are bright.
    narrowness = clamp(sample.pdf / _BROAD_PDF, 1.0, _MOST_NARROWNESS)
    return strength * (_MOST_NARROWNESS if sample.is_delta else narrowness) / _ROULETTE


@inline
def survives_roulette(path: Path, sample: BsdfSample, u: float) -> bool:
    """A path that does is made stronger, to stand for those that do not."""
    survival = _survival(path, sample)
    if not u < survival:
        return False
    scale_throughput(path, Spectrum(1 / min(survival, 1.0)))
    return True


@kernel
def _follow(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    sample: BsdfSample,
    u: float,
) -> Stage:
    """Weighs the path by a sampled direction, plays roulette with `u`, and sends it on."""
    point = work.surface.point
    if sample.is_transparent:
        scale_throughput(path, sample.weight)
        note_transparency(scene, params, path.mis, point)
    else:
        weigh_scattering(scene, params, path, point, sample)
        record_bounce(params, work, path, sample)
        path.camera.is_specular &= sample.is_delta
        path.last_vertex.normal = lit_side(work)
        path.last_vertex.lit_by = object_of(scene.geometry, point.instance).lit_by
        path.ray.visibility = visibility_for(path, sample.ray_kind)
    if not survives_roulette(path, sample, u):
        return Stage.FINISHED
    return depart(scene, work, path, sample)


@kernel
def scatter(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    """From the surface that has just been shaded."""
    camera, randoms = path.camera, randoms_for(path, Purpose.SCATTERING, 1, 0)
    if work.bsdf.is_delta_glass and camera.is_specular and camera.branches_left > 0:
        # Following both ways is what makes a gem's fainter sparkles converge. The path itself
        # takes the way into the glass, where it will branch again.
        inward, outward = delta_glass_branches(work.bsdf)
        if not work.surface.point.is_backfacing:
            inward, outward = outward, inward
        if max_component(outward.weight) > 0:
            camera.branches_left -= 1
            branch = copy_path(work.queues, path)
            branch.camera.branches_left, branch.seed = 0, mix_seed(path.seed, path.history.depth)
            enqueue(work.queues, branch, _follow(scene, params, work, branch, outward, randoms.z))
        return _follow(scene, params, work, path, inward, randoms.w)
    if work.bsdf.has_subsurface:
        index, _ = pick_lobe(work.bsdf, randoms.z)
        lobe = work.bsdf.lobes[index]
        if index < work.bsdf.lobe_count and lobe.kind == LobeKind.SUBSURFACE:
            is_last = path.history.depth == params.max_depth
            return Stage.FINISHED if is_last else enter_subsurface(scene, work, path, lobe)
    sample = sample_bsdf(work.bsdf, Vec3(randoms))
    if path.history.depth == params.max_depth and not sample.is_transparent:
        return Stage.FINISHED
    return _follow(scene, params, work, path, sample, randoms.w)
