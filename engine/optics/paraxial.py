"""First-order optics: focal length, pupils and focus, from rays close to the axis.

A ray is its height and its reduced angle n * u, with n negative while it runs back from a mirror.
Focusing moves the whole lens, and object distances count from the film.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

from .catalog import D_LINE_NM
from .errors import LensError, surface_error
from .prescription import MAX_LENGTH_MM, Prescription, Section, bends_light, media_in_front


@dataclass(frozen=True)
class FirstOrder:
    """The paraxial figures of one section of a lens, wide open."""

    focal_length_mm: float
    back_focal_distance_mm: float  # From the last surface that refracts or reflects.
    infinity_film_distance_mm: float  # From the last surface of any kind.
    front_focal_distance_mm: float  # In front of the first vertex.
    length_mm: float
    f_number: float
    widest_stop_radius_mm: float
    entrance_pupil_mm: float  # Behind the first vertex.
    exit_pupil_mm: float  # Behind the last vertex, so usually negative.
    pupil_magnification: float  # Exit pupil diameter over entrance pupil diameter.

    @property
    def entrance_pupil_radius_mm(self) -> float:
        return 0.5 * self.focal_length_mm / self.f_number

    def stop_radius_mm(self, f_number: float) -> float:
        """An f-number below the lens's own means wide open."""
        return self.widest_stop_radius_mm * self.f_number / max(f_number, self.f_number)

    def image_distance_mm(self, film_distance_mm: float) -> float:
        """Film height per radian of view near the axis. It grows as the lens focuses closer."""
        extension_mm = max(film_distance_mm - self.infinity_film_distance_mm, 0.0)
        return self.focal_length_mm + extension_mm / abs(self.pupil_magnification)

    @property
    def longest_film_distance_mm(self) -> float:
        """The lens extends to life size, or less if the subject would then touch the glass."""
        extension_mm = self.focal_length_mm**2 / self._nearest_from_front_focus_mm
        return self.infinity_film_distance_mm + extension_mm

    @property
    def closest_focus_mm(self) -> float:
        return self.object_distance_mm(self.longest_film_distance_mm)

    def film_distance_mm(self, object_distance_mm: float) -> float:
        """The film distance that focuses an object, which may be at infinity."""
        if not object_distance_mm >= self.closest_focus_mm * (1.0 - 1e-12):
            raise LensError(
                f"This lens cannot focus at {object_distance_mm:.4g} mm from the film. "
                f"Its closest focus is {self.closest_focus_mm:.4g} mm: move the subject back."
            )
        # Newton's equation, x x' = f^2, where the sum x + x' is known.
        total_mm = object_distance_mm - self._between_foci_mm
        root = math.sqrt(max(total_mm * total_mm - 4.0 * self.focal_length_mm**2, 0.0))
        return self.infinity_film_distance_mm + 2.0 * self.focal_length_mm**2 / (total_mm + root)

    def object_distance_mm(self, film_distance_mm: float) -> float:
        """What is in focus at a film distance. Infinite at or inside the focus for infinity."""
        extension_mm = film_distance_mm - self.infinity_film_distance_mm
        if extension_mm <= 0.0:
            return math.inf
        return self.focal_length_mm**2 / extension_mm + self._between_foci_mm + extension_mm

    def depth_of_field_mm(
        self, film_distance_mm: float, f_number: float, blur_diameter_mm: float
    ) -> tuple[float, float]:
        """The near and far distances from the film at which a point blurs to the given size."""
        focal_mm = self.focal_length_mm
        extension_mm = film_distance_mm - self.infinity_film_distance_mm
        # An image x' behind the focus blurs to f |x' - e| / (N (f + x' / p)) on a film at e.
        spread_mm = blur_diameter_mm * max(f_number, self.f_number)
        pupil_term = spread_mm / (focal_mm * self.pupil_magnification)

        def limit_mm(side: float) -> float:
            image_mm = (extension_mm + side * spread_mm) / max(1.0 - side * pupil_term, 1e-9)
            if image_mm <= 0.0:
                return math.inf
            return focal_mm**2 / image_mm + self._between_foci_mm + extension_mm

        return limit_mm(1.0), limit_mm(-1.0)

    @property
    def _between_foci_mm(self) -> float:
        return self.front_focal_distance_mm + self.length_mm + self.infinity_film_distance_mm

    @property
    def _nearest_from_front_focus_mm(self) -> float:
        return max(self.focal_length_mm, -self.front_focal_distance_mm)


def trace_paraxial(
    lens: Prescription,
    height_mm: float,
    angle: float,
    section: Section = "X",
    wavelength_nm: float = D_LINE_NM,
) -> tuple[list[float], float]:
    """A ray's height at every surface, and its angle behind the last."""
    heights_mm = []
    ior = 1.0
    for surface in lens.surfaces:
        heights_mm.append(height_mm)
        glass = surface.glass
        behind = glass.ior if wavelength_nm == D_LINE_NM else float(glass.ior_at(wavelength_nm))
        behind = -ior if surface.is_mirror else math.copysign(behind, ior)
        angle -= height_mm * surface.paraxial_curvature(section) * (behind - ior)
        height_mm += surface.thickness_mm * angle / behind
        ior = behind
    return heights_mm, angle


@lru_cache(maxsize=256)
def first_order(
    lens: Prescription, section: Section = "X", wavelength_nm: float = D_LINE_NM
) -> FirstOrder:
    """Raises `LensError` for a lens that forms no image on a film behind it."""
    parallel, parallel_angle = trace_paraxial(lens, 1.0, 0.0, section, wavelength_nm)
    oblique, oblique_angle = trace_paraxial(lens, 0.0, 1.0, section, wavelength_nm)
    if not -1e4 < parallel_angle < -1.0 / MAX_LENGTH_MM:
        raise _no_image_error(lens, parallel, section)
    focal_length_mm = -1.0 / parallel_angle
    film_distance_mm = parallel[-1] * focal_length_mm
    if not 0.0 < film_distance_mm < MAX_LENGTH_MM:
        raise surface_error(
            next((i for i, height in enumerate(parallel) if height <= 0.0), len(parallel) - 1),
            "light comes to a focus before it gets here. Shorten the lens or weaken a curve.",
        )
    stop = lens.stop_index
    if abs(parallel[stop]) < 1e-9:
        raise surface_error(stop, "the stop lies at a focus, where it cannot dim light. Move it.")

    stop_radius_mm = 0.5 * lens.surfaces[stop].diameter_mm
    entrance_pupil_mm = oblique[stop] / parallel[stop]
    chief_height_mm = oblique[-1] - entrance_pupil_mm * parallel[-1]
    # A lens that is telecentric towards the film has its exit pupil at infinity.
    chief_angle = (oblique_angle - entrance_pupil_mm * parallel_angle) or 1e-12
    in_front = media_in_front(lens.surfaces)
    last = max(i for i, surface in enumerate(lens.surfaces) if bends_light(surface, in_front[i]))
    return FirstOrder(
        focal_length_mm=focal_length_mm,
        back_focal_distance_mm=parallel[last] * focal_length_mm,
        infinity_film_distance_mm=film_distance_mm,
        front_focal_distance_mm=oblique_angle * focal_length_mm,
        length_mm=lens.length_mm,
        f_number=0.5 * focal_length_mm * abs(parallel[stop]) / stop_radius_mm,
        widest_stop_radius_mm=stop_radius_mm,
        entrance_pupil_mm=entrance_pupil_mm,
        exit_pupil_mm=-chief_height_mm / chief_angle,
        pupil_magnification=1.0 / chief_angle,
    )


def with_stop(lens: Prescription) -> Prescription:
    """Marks a stop where none is: a bare aperture if there is one, else the tightest surface."""
    if any(surface.is_stop for surface in lens.surfaces):
        return lens
    heights_mm, _ = trace_paraxial(lens, 1.0, 0.0)
    in_front = media_in_front(lens.surfaces)

    def suitability(index: int) -> tuple[bool, float]:
        surface = lens.surfaces[index]
        if surface.diameter_mm == 0.0:
            return False, -1.0
        is_bare = not bends_light(surface, in_front[index])
        return is_bare, abs(heights_mm[index]) / surface.diameter_mm

    stop = max(range(len(heights_mm)), key=suitability)
    return lens.with_surface(stop, replace(lens.surfaces[stop], is_stop=True))


def _no_image_error(lens: Prescription, heights_mm: list[float], section: Section) -> LensError:
    """Blames the surface that takes the most from the lens's power."""
    direction, spreading = 1.0, []
    for surface, in_front, height_mm in zip(
        lens.surfaces, media_in_front(lens.surfaces), heights_mm, strict=True
    ):
        step = -2.0 * in_front.ior if surface.is_mirror else surface.glass.ior - in_front.ior
        spreading.append(-height_mm * surface.paraxial_curvature(section) * step * direction)
        direction = -direction if surface.is_mirror else direction
    worst = max(range(len(spreading)), key=spreading.__getitem__)
    if not spreading[worst] > 0.0:
        return LensError("The lens forms no image. It needs a curved surface with glass behind it.")
    return surface_error(
        worst, "it spreads light so much that the lens forms no image. Flatten it."
    )
