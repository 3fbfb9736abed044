"""Drives the camera kernels without a renderer."""

import numpy as np

from seidel.engine.compiler import Array, Float4, Spectrum, Vec3, entry
from seidel.engine.kernels.cameras import Camera, CameraRay, chief_ray, connect, generate_rays
from seidel.engine.kernels.kinds import PixelFilter, Projection
from seidel.engine.kernels.sampling.wavelengths import INTERVALS, LONGEST_NM, SHORTEST_NM, Observer
from seidel.engine.optics.paraxial import first_order
from seidel.engine.optics.presets import load_preset
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.camera.description import CameraDescription, RealLens
from seidel.engine.scene.camera.tables import build_camera
from seidel.engine.scene.observer import build_observer

OBSERVER = build_observer(np.eye(3))
CLASSIC = ("DOUBLE_GAUSS_50", "TELEPHOTO_250", "WIDE_22", "FISHEYE_10")


def through(lens, f_number=0.0, focus_mm=np.inf, auto_exposure=True, unit_mm=1000.0, **camera):
    """A camera with a prescription or a preset, paraxially focused."""
    lens = (load_preset(lens) if isinstance(lens, str) else lens).at_zoom()
    film_mm = first_order(lens).film_distance_mm(focus_mm)
    real_lens = RealLens(lens, film_mm, f_number, auto_exposure, unit_mm)
    return CameraDescription(projection=Projection.LENS, lens=real_lens, **camera)


def built(description, size=(96, 64), pixel_filter=PixelFilter.BOX, width_px=1.5, threads=1):
    settings = RenderSettings(
        *size, pixel_filter=pixel_filter, filter_width_px=width_px, threads=threads
    )
    return build_camera(description, settings)


def even_randoms(count, dimensions, seed=None):
    """The Halton sequence, so that means converge much faster than with random numbers.

    A seed shifts it at random, which makes runs independent (Cranley and Patterson 1976).
    """
    bases = np.array([5, 7, 2, 3, 11, 13, 17][:dimensions])
    remaining, place = np.arange(1, count + 1)[:, None], 1.0
    points = np.zeros((count, dimensions))
    while remaining.any():
        remaining, digit = np.divmod(remaining, bases)
        place = place / bases
        points += digit * place
    if seed is None:
        return points
    return (points + np.random.default_rng(seed).random(dimensions)) % 1 * (1 - 2**-24)


def wavelengths_nm(quantiles):
    knots_nm = np.linspace(SHORTEST_NM, LONGEST_NM, INTERVALS + 1)
    return np.interp(quantiles, OBSERVER.quantiles, knots_nm)


def shoot(camera, x, y, samples=1024, time=0.5, seed=None):
    """`samples` rays for each pixel, shaped (*pixels, samples)."""
    x, y = np.broadcast_arrays(x, y)
    rays = CameraRay.zeros(x.size * samples).reshape(*x.shape, samples)
    randoms = even_randoms(samples, 5, seed)
    rays["pixel_x"], rays["pixel_y"], rays["time"] = x[..., None], y[..., None], time
    rays["randoms"], rays["wavelength_nm"] = randoms[:, :4], wavelengths_nm(randoms[:, 4])
    generate_rays(camera, OBSERVER, rays)
    return rays


def chief(camera, x, y):
    ray = CameraRay(pixel_x=x, pixel_y=y)
    chief_ray(camera, ray)
    return ray


def at_depth(rays, depth):
    """x and y where rays from an unmoved camera cross a plane in front of it."""
    origin, direction = rays["origin"][..., :3], rays["direction"][..., :3]
    return origin[..., :2] + direction[..., :2] * (-depth - origin[..., 2:]) / direction[..., 2:]


@entry
def _connect_all(
    camera: Camera,
    observer: Observer,
    points: Array[Vec3],
    randoms: Array[Float4],
    wavelengths: Array[float],
    pixels: Array[int],
    weights: Array[Spectrum],
    origins: Array[Vec3],
) -> None:
    for index in range(len(points)):
        found = connect(camera, observer, points[index], randoms[index], wavelengths[index], 0.5)
        pixels[2 * index], pixels[2 * index + 1] = found.pixel_x, found.pixel_y
        weights[index], origins[index] = found.weight, found.origin


def splat_card(camera, size, low, high, depth, samples=200_000, seed=None):
    """The image of a card of radiance 1 that faces the camera, by connections alone."""
    randoms = even_randoms(samples, 7, seed).astype(np.float32)
    across = np.add(low, np.subtract(high, low) * randoms[:, 5:])
    points = np.column_stack([across, np.full(samples, -depth)]).astype(np.float32)
    pixels = np.zeros((samples, 2), np.int64)
    weights, origins = np.zeros((2, samples, 3), np.float32)
    wavelengths = wavelengths_nm(randoms[:, 4]).astype(np.float32)
    _connect_all(
        camera, OBSERVER, points, randoms[:, :4].copy(), wavelengths, pixels, weights, origins
    )
    cosines = abs(points - origins)[:, 2] / np.linalg.norm(points - origins, axis=1)
    weights *= (cosines * np.prod(np.subtract(high, low)) / samples)[:, None]
    inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
    image = np.zeros((size[1], size[0], 3))
    np.add.at(image, (pixels[inside, 1], pixels[inside, 0]), weights[inside])
    return image


def trace_card(camera, size, low, high, depth, samples=256, seed=None):
    """The same image by camera rays."""
    rays = shoot(camera, *np.meshgrid(np.arange(size[0]), np.arange(size[1])), samples, seed=seed)
    hits = at_depth(rays, depth)
    is_hit = ((hits > low) & (hits < high)).all(axis=-1) & (rays["direction"][..., 2] < 0)
    return ((rays["weight"] * is_hit)[..., None] * rays["tint"][..., :3]).mean(axis=-2)
