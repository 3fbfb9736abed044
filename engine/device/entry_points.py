"""Every kernel that Python calls, so that all can be compiled ahead of need."""

from typing import Any

from ..compiler import Kernel
from ..kernels import displacement
from ..kernels.bvh import build, capsules, triangles
from ..kernels.cameras.lens import pupil_search, trace
from ..kernels.emitters import sampling
from ..kernels.film import convergence, mattes, resolve
from ..kernels.geometry import measures
from ..kernels.integrator import media_search
from ..kernels.integrator.estimators import bokeh
from ..kernels.integrator.media import survey
from ..kernels.integrator.photons import emission_guide, photon_map
from ..kernels.lights import escapes, tree_build
from ..kernels.nodes import arithmetic, islands
from .cpu import tasks

ENTRY_POINTS: tuple[Kernel[Any, Any], ...] = (
    # Building a scene.
    arithmetic.fold,
    displacement.find_offsets,
    islands.number_islands,
    measures.mesh_bounds,
    measures.encloses_volume,
    measures.complete_instances,
    triangles.bound_triangles,
    triangles.bound_instances,
    triangles.write_leaves,
    capsules.bound_parts,
    capsules.write_capsules,
    build.build_range,
    tree_build.describe_triangle_runs,
    tree_build.fill_tree,
    sampling.survey_world,
    survey.survey_volume,
    trace.trace_packets,
    pupil_search.find_clearest,
    pupil_search.find_edges,
    # The prepass.
    media_search.survey_camera_media,
    bokeh.measure_bokeh,
    escapes.measure_portals,
    emission_guide.estimate_flux,
    photon_map.measure_footprint,
    # Rendering.
    tasks.trace_paths,
    tasks.build_photon_grids,
    tasks.balance_colours,
    # Reading the film.
    resolve.resolve,
    resolve.resolve_mean,
    resolve.resolve_matte,
    mattes.add_mattes,
    convergence.estimate_errors,
    convergence.judge_pixels,
    convergence.sum_rare_light,
)


def is_compiled() -> bool:
    return all(entry_point.is_compiled() for entry_point in ENTRY_POINTS)


def compile_all() -> None:
    for entry_point in ENTRY_POINTS:
        entry_point.load()
