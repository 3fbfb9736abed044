"""A path under a surface has had one step traced, against its own object alone."""

from ....compiler import inline
from ...sampling.sobol import hashed_uniform, hashed_uniforms, mix_seed
from ...subsurface.random_walk import next_step, weigh_step
from ...vector_math import max_component
from ..path import Purpose, randoms_for
from ..queues import Stage
from ..state import Path
from ..subsurface import turn_round

_MAX_STEPS = 4096
_ROULETTE = 0.3


@inline
def walk(path: Path) -> Stage:
    state, ray, has_left = path.walk, path.ray, path.hit.instance >= 0
    weigh_step(state, path.hit.distance, has_left)
    if has_left:
        path.throughput *= state.weight
        turn_round(ray, path.hit)
        return Stage.SHADE_EXIT
    seed = mix_seed(mix_seed(path.seed + path.vertex_number, path.sample), state.steps)
    survival = max_component(state.weight * state.importance) * (1 / _ROULETTE)
    if survival < 1:
        if not hashed_uniform(seed, 0) < survival:
            return Stage.FINISHED
        state.weight *= 1 / survival
    ray.origin += ray.direction * path.hit.distance
    ray.skipped_triangle = -1
    # Only the first scattering gains much from being stratified.
    is_first = state.steps == 0
    next_step(
        state, ray, randoms_for(path, Purpose.WALK, 1, 0) if is_first else hashed_uniforms(seed)
    )
    return Stage.WALK if state.steps < _MAX_STEPS else Stage.FINISHED
