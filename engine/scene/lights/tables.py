"""Gathers every emitter into one list, and builds the tree that chooses among them."""

import math
from collections.abc import Sequence

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.bvh.layout import DONE
from ...kernels.kinds import RayKind
from ...kernels.lights.portals import Portals
from ...kernels.lights.tables import DISTANT, Light, LightKind, LightNode, Lights
from ...kernels.lights.tree_build import Cluster, describe_triangle_runs, fill_tree
from ..description import Lamp, SceneDescription
from ..geometry.bounds import Bounds, instances_with, may_be_in_media
from ..geometry.tables import GeometryTables
from ..geometry.trees import build_tree, numbered_boxes
from .lamps import pack_lamps
from .motion import pack_steps
from .nodes import attach_nodes
from .world import WorldSurvey

_MAX_TRIANGLE_LIGHTS = 1 << 19  # Past this, neighbouring triangles share a light.
_WORLD_LIGHT = 0


def _emissive_triangles(
    tables: GeometryTables, emissions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One array of every object's emissive triangles, and each object's (first, count) in it."""
    objects = tables.objects
    is_emissive = emissions[tables.geometry.slot_materials] > 0
    lists, known = [np.zeros(0, np.int32)], {}
    ranges, total = np.zeros((len(objects), 2), np.int32), 0
    for number in np.unique(np.searchsorted(objects["last_slot"], np.flatnonzero(is_emissive))):
        owner = objects[number]
        slots = is_emissive[owner["first_slot"] : owner["last_slot"] + 1]
        key = owner["mesh"], slots.tobytes()
        if key not in known:
            mesh = tables.meshes[owner["mesh"]]
            used = np.zeros(len(mesh.triangles), int) if mesh.slots is None else mesh.slots
            lists.append(np.flatnonzero(slots.take(used, mode="clip")).astype(np.int32))
            known[key] = total, len(lists[-1])
            total += len(lists[-1])
        ranges[number] = known[key]
    return np.concatenate(lists), ranges


def _triangle_lights(
    tables: GeometryTables, ranges: np.ndarray, first_light: int
) -> tuple[np.ndarray, int]:
    """Lights for runs of emissive triangles, and log2 of a run's length."""
    firsts, counts = ranges[tables.instances["object"]].astype(np.int64).T
    shift = max(math.ceil(math.log2(max(counts.sum(), 1) / _MAX_TRIANGLE_LIGHTS)), 0)
    runs = -(-counts >> shift)
    first_runs = np.cumsum(runs) - runs
    tables.instances["first_light"] = np.where(runs > 0, first_light + first_runs, -1)

    instances = np.repeat(np.arange(len(runs)), runs)
    skipped = np.arange(len(instances)) - first_runs[instances] << shift
    lights = Light.zeros(len(instances))
    lights["kind"], lights["casts_shadow"] = LightKind.TRIANGLES, True
    lights["instance"], lights["first_triangle"] = instances, firsts[instances] + skipped
    lights["triangle_count"] = np.minimum(counts[instances] - skipped, 1 << shift)
    for name in "visibility", "link_set", "shadow_set", "light_group":
        lights[name] = tables.objects[name][tables.instances["object"][instances]]
    return lights, shift


def _world_light(visibility: RayKind) -> tuple[np.ndarray, np.ndarray]:
    light, cluster = Light.zeros(1), Cluster.zeros(1)
    light["kind"], light["visibility"], light["casts_shadow"] = LightKind.WORLD, visibility, True
    cluster["radius"], cluster["slack"] = DISTANT, 2
    return light, cluster


def _root_groups(lights: np.ndarray, clusters: np.ndarray, shines: np.ndarray) -> list[np.ndarray]:
    """The world, the suns, the strongest beams each alone, and all the rest.

    A beam is a spot, or an area lamp with a narrow spread. A cluster does not keep its members'
    cones, so a beam inside one would often be chosen for points that it cannot light.
    """
    is_sun = lights["kind"] == LightKind.SUN
    groups = [np.array([_WORLD_LIGHT]), np.flatnonzero(shines & is_sun)]
    beams = np.flatnonzero(shines & (clusters["cutoff"] > 0))
    beams = beams[np.argsort(-clusters["peak_intensity"][beams], kind="stable")]
    beams = beams[: 1 if len(groups[1]) else 2]
    rest = shines & ~is_sun
    rest[beams] = False
    return [*groups, *beams[:, None], np.flatnonzero(rest)]


def _arrange(clusters: np.ndarray, groups: list[np.ndarray], pool: ThreadPool) -> np.ndarray:
    """The children of every node. The root has a lane for each of up to four groups of lights."""
    if sum(map(len, groups)) <= 4:
        groups = [numbers[None] for numbers in np.concatenate(groups)]
    children = [np.zeros((1, 4), int)]
    for lane, numbers in enumerate([group for group in groups if len(group)]):
        if len(numbers) == 1:
            children[0][0, lane] = ~numbers[0]
            continue
        members = clusters[numbers]
        tree = build_tree(numbered_boxes(members["lower"], members["upper"]), 1, pool)
        children[0][0, lane] = first = sum(map(len, children))
        found = tree.children(first + np.arange(len(tree.nodes)), ~numbers[tree.leaves[:, 0]])
        children.append(np.where(tree.nodes["children"] == DONE, 0, found))
    return np.concatenate(children)


def _light_tree(
    lights: np.ndarray, clusters: np.ndarray, groups: list[np.ndarray], pool: ThreadPool
) -> np.ndarray:
    children = _arrange(clusters, groups, pool)
    tree = LightNode.zeros(len(children))
    tree["children"] = children
    fill_tree(tree, lights, clusters)
    return tree


def pack_portals(portals: Sequence[Lamp]) -> Portals:
    if not portals:
        return Portals()
    openings, clusters = pack_lamps(portals)
    tree = _light_tree(openings, clusters, [np.arange(len(portals))], ThreadPool(1))
    return Portals(openings=openings, tree=tree)


def _concatenate(struct: type[Light] | type[Cluster], parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(parts, out=struct.zeros(sum(map(len, parts))))


def pack_lights(
    description: SceneDescription,
    tables: GeometryTables,
    bounds: Bounds,
    materials: np.ndarray,
    pool: ThreadPool,
) -> Lights:
    """All lights, with the world not yet sampled. Notes each instance's first light in `tables`."""
    emissions = np.abs(materials["emission_estimate"]).mean(axis=1).astype(np.float32)
    triangles, ranges = _emissive_triangles(tables, emissions)
    world, lamps = _world_light(description.world_visibility), pack_lamps(description.lamps)
    world[0]["light_group"] = description.world_light_group
    lamps[0]["light_group"] = [lamp.light_group for lamp in description.lamps]
    lamp_poses, lamp_steps = pack_steps(description.lamps, *lamps)
    lamp_properties = attach_nodes(description, materials, *lamps)
    runs, run_shift = _triangle_lights(tables, ranges, 1 + len(description.lamps))
    run_clusters = Cluster.zeros(len(runs))
    describe_triangle_runs(tables.geometry, emissions, triangles, runs, run_clusters)
    lights = _concatenate(Light, [world[0], lamps[0], runs])
    clusters = _concatenate(Cluster, [world[1], lamps[1], run_clusters])

    reads_history = materials["reads_history"] & ~materials["has_constant_emission"]
    lights["reads_history"][_WORLD_LIGHT] = reads_history[description.world]
    of_instances = instances_with(tables.geometry, reads_history)
    lights["reads_history"][len(lights) - len(runs) :] = of_instances[runs["instance"]]
    lights["may_be_in_medium"] = may_be_in_media(
        tables, bounds, materials, clusters["lower"], clusters["upper"]
    ) & ~np.isin(lights["kind"], (LightKind.SUN, LightKind.WORLD))

    lights["parent"] = -1
    is_finite = np.isfinite(clusters["radius"] + clusters["peak_intensity"])
    shines = is_finite & (clusters["peak_intensity"] > 0) & (lights["visibility"] != 0)
    is_linked = shines & (lights["shadow_set"] > 0)
    is_sought = (shines & clusters["has_lamp"]) | is_linked
    groups = _root_groups(lights, clusters, shines)
    return Lights(
        lights=lights,
        tree=_light_tree(lights, clusters, groups, pool),
        emissive_triangles=triangles,
        object_ranges=ranges,
        run_shift=run_shift,
        lamp_visibility=np.bitwise_or.reduce(lights["visibility"][is_sought]),
        has_shadow_links=is_linked.any(),
        has_linked_surfaces=(is_linked & ~clusters["has_lamp"]).any(),
        lamp_poses=lamp_poses,
        lamp_steps=lamp_steps,
        lamp_properties=lamp_properties,
        world_material=description.world,
        world_light=_WORLD_LIGHT,
    )


def with_spheres_for_discs(lights: Lights) -> Lights:
    """A copy for photons. A lamp's disc faces the lit point, which a new photon does not know."""
    is_disc = lights.lights["kind"] == LightKind.FACING_DISC
    if not is_disc.any():
        return lights
    changed = _concatenate(Light, [np.asarray(lights.lights)])
    changed["kind"][is_disc] = LightKind.SPHERE
    return lights.replace(lights=changed)


def with_world_sampled(lights: Lights, world: WorldSurvey, radiance: np.ndarray) -> Lights:
    """A copy that samples the world in proportion to `radiance`, given over its survey."""
    tree = LightNode.zeros(len(lights.tree))
    tree[:] = lights.tree
    # The tree puts a sphere that surrounds a point at 1 / sqrt(2) of its radius; hence the half.
    tree["intensity"][0, 0] = math.pi * world.mean(radiance) * DISTANT**2 / 2
    shining = tree["children"][0][tree["intensity"][0] > 0]
    return lights.replace(
        tree=tree,
        can_be_sampled=len(shining) > 0,
        only_light=~shining[0] if len(shining) == 1 and shining[0] < 0 else -1,
        world_map=world.sampling_map(radiance),
    )
