"""Surface scattering, as Cycles defines it.

`build_bsdf` turns the closures at a point into a short list of lobes, and does there all the work
that depends only on the outgoing direction. Every direction points away from the surface.
Radiance crosses a boundary with no η² factor; `sample_bsdf_adjoint` makes photons agree.

`build` picks the file in `models` or `hair` that turns a closure into lobes. `scatter` picks the
functions that evaluate and sample each kind of lobe.
"""

from .adjoint import keep_sharp_lobes, sample_bsdf_adjoint
from .build import build_bsdf, emission_of, transparency_at
from .lobes import Bsdf, BsdfSample, BsdfValue
from .scatter import delta_glass_branches, evaluate_bsdf, sample_bsdf, strongest_delta

__all__ = [
    "Bsdf",
    "BsdfSample",
    "BsdfValue",
    "build_bsdf",
    "delta_glass_branches",
    "emission_of",
    "evaluate_bsdf",
    "keep_sharp_lobes",
    "sample_bsdf",
    "sample_bsdf_adjoint",
    "strongest_delta",
    "transparency_at",
]
