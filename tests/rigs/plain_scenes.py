"""Scenes written as plain descriptions, so that the renderer is tested without Blender."""

import dataclasses
import itertools

import numpy as np

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import ClosureKind, Integrator, PixelFilter, PrimitiveKind
from seidel.engine.render.job import RenderJob
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.build import SceneBuilder
from seidel.engine.scene.camera.description import CameraDescription
from seidel.engine.scene.description import Instances, Lamp, Mesh, SceneDescription, SceneObject
from seidel.engine.scene.materials.description import MaterialDescription
from studio.noise import RUNS_OF_A_NUMBER, Runs

# What a new scene in Blender has, where `Stage` would choose otherwise.
DEFAULTS = {"samples": 256, "adaptive_threshold": 0.01, "pixel_filter": PixelFilter.BLACKMAN_HARRIS}


def material(kind, absorption=(0, 0, 0), **fields):
    return MaterialDescription(kind.name, [(kind, fields)], absorption)


def diffuse(albedo=0.5):
    return material(ClosureKind.DIFFUSE, color=albedo)


def glass(index=1.5, **fields):
    return material(ClosureKind.GLASS, color=1.0, ior=index, **fields)


def glossy(roughness=0.0):
    return material(ClosureKind.GLOSSY, color=1.0, roughness=roughness)


def emission(radiance):
    return material(ClosureKind.EMISSION, emission_color=radiance)


def mesh(positions, triangles, **more):
    return Mesh("Mesh", np.array(positions, np.float32), np.array(triangles, np.int32), **more)


def spheres(centres, radii, primitive=PrimitiveKind.SPHERE, **more):
    radii = np.broadcast_to(radii, len(centres)).astype(np.float32)
    return mesh(centres, np.empty((0, 3)), primitive=primitive, radii=radii, **more)


def strands(paths, radii, primitive=PrimitiveKind.RIBBON, **more):
    starts = np.cumsum([0, *map(len, paths)]).astype(np.int32)
    return spheres(np.concatenate(paths), radii, primitive, strand_starts=starts, **more)


def square():
    return mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)])


def cube():
    quads = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
    triangles = [half for a, b, c, d in quads for half in ((a, b, c), (a, c, d))]
    return mesh([*itertools.product((-1, 1), repeat=3)], triangles)


def ball(rings=24, smooth=True):
    columns = 2 * rings
    polar, azimuth = np.mgrid[0 : np.pi : (rings + 1) * 1j, 0 : 2 * np.pi : (columns + 1) * 1j][
        ..., :-1
    ]
    radius = np.sin(polar).round(12)
    points = np.dstack([radius * np.cos(azimuth), radius * np.sin(azimuth), np.cos(polar)])
    numbers = np.arange(polar.size).reshape(polar.shape)
    a, b = numbers[:-1], numbers[1:]
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    points = points.reshape(-1, 3)
    normals = (points * 32767).astype(np.int16) if smooth else None
    return mesh(points, np.dstack([a, b, c, a, c, d]).reshape(-1, 3), normals=normals)


def placement(at=(0, 0, 0), scale=1.0, aim=None):
    """A matrix whose -Z points at `aim`, by default straight down."""
    matrix = np.eye(4)
    if aim is not None:
        back = np.subtract(at, aim) / np.linalg.norm(np.subtract(at, aim))
        right = np.cross((0, 0, 1), back) if abs(back[2]) < 1 else np.array([1.0, 0, 0])
        right /= np.linalg.norm(right)
        matrix[:3, :3] = np.transpose([right, np.cross(back, right), back])
    matrix[:3, :3] *= scale
    matrix[:3, 3] = at
    return matrix


class Stage:
    """Collects objects and lamps, and renders them."""

    def __init__(self, eye=(0, -3, 2), aim=(0, 0, 0), world=0.0, **camera):
        to_world = placement(eye, aim=aim)
        self.camera = CameraDescription(to_world, clip_start=1e-5, clip_end=1e6, **camera)
        self.materials, self.objects, self.matrices, self.lamps = [emission(world)], [], [], []

    def add(self, shape, surface, at=(0, 0, 0), scale=1.0, aim=None, **settings):
        self.materials.append(surface)
        self.objects.append(SceneObject("Object", shape, (len(self.materials) - 1,), **settings))
        self.matrices.append(placement(at, scale, aim))
        return self

    def light(self, kind, strength, at, aim=None, **settings):
        self.lamps.append(Lamp("Lamp", kind, placement(at, aim=aim), (strength,) * 3, **settings))
        return self

    def description(self):
        matrices = np.array(self.matrices, np.float32).reshape(-1, 4, 4)
        instances = Instances(np.arange(len(matrices), dtype=np.int32), matrices)
        return SceneDescription(self.camera, self.materials, 0, self.objects, instances, self.lamps)

    def job(self, samples=16, size=32, integrator="AUTO", flattens=True, **settings):
        chosen = RenderSettings(size, size, samples=samples, integrator=Integrator[integrator])
        chosen = dataclasses.replace(
            chosen, **{"pixel_filter": PixelFilter.BOX, "threads": 2} | settings
        )
        return RenderJob(SceneBuilder(not flattens).build(self.description()), chosen)

    def finished_job(self, *arguments, **settings):
        with self.job(*arguments, **settings) as job:
            while not job.is_finished:
                job.step()
            return job, {kind: job.read(kind) for kind in {FilmPass.COMBINED, *job.settings.passes}}

    def passes(self, *kinds, **settings):
        return self.finished_job(passes=frozenset(kinds), **settings)[1]

    def render(self, samples=16, **settings):
        return self.passes(samples=samples, **settings)[FilmPass.COMBINED][..., :3]

    def runs(self, samples, count=RUNS_OF_A_NUMBER, kind=FilmPass.COMBINED, **settings):
        """One render, as consecutive ranges of its samples. These share one pilot, so are cheap."""
        with self.job(samples, passes=frozenset({kind} - {FilmPass.COMBINED}), **settings) as job:

            def picture(index):
                job.restart(index * samples // count, samples // count)
                while not job.is_finished:
                    job.step()
                return job.read(kind)[..., :3]

            return Runs.of(picture, count)

    def runs_with_defaults(self, count, size=32):
        return Runs.of(lambda seed: self.render(size=size, seed=seed, **DEFAULTS), count)


def block_difference(picture, reference, side=8):
    """The mean difference of blocks, as a share of the reference's mean."""
    blocks = (
        (picture - reference).reshape(len(picture) // side, side, -1, side, 3).mean(axis=(1, 3))
    )
    return np.abs(blocks).mean() / reference.mean()
