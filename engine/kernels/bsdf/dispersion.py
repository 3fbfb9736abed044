"""The ior of a closure at a wavelength."""

from typing import Any

import numpy as np

from ...compiler import Float4, inline, load_lanes, sqrt
from ..closure import Closure
from ..vector_math import clamp

# Fraunhofer's lines. An ior is quoted at the d line, and an Abbe number compares all three.
F_LINE_NM = 486.1327
D_LINE_NM = 587.5618
C_LINE_NM = 656.2725
LOWEST_IOR = 1e-5
HIGHEST_IOR = 1e5

# Sellmeier's formula, n² = A + Σ B λ² / (λ² - C), with λ in micrometres. The coefficients are from
# the refractiveindex.info database (CC0).
# The order is that of `material.seidel.medium`. Birefringent crystals have their ordinary ray.
_SELLMEIER_TERMS = (
    # Diamond: Peter 1923.
    (1.0, (0.3306, 4.3356), (0.030625, 0.011236)),
    # Moissanite, 6H-SiC: Wang et al. 2013.
    (2.1638870233, (4.4084329767, 215.3), (0.03178, 10000.0)),
    # Cubic zirconia: Wood and Nassau 1982.
    (1.0, (1.347091, 2.117788, 9.452943), (0.003911626849, 0.027801894121, 591.49012512)),
    # Sapphire: Malitson and Dodge 1972.
    (1.0, (1.4313493, 0.65054713, 5.3414021), (0.0052799261016, 0.014238264706, 325.01783412)),
    # N-BK7, F2 and SF11: SCHOTT's catalogue of 2017.
    (1.0, (1.03961212, 0.231792344, 1.01046945), (0.00600069867, 0.0200179144, 103.560653)),
    (1.0, (1.34533359, 0.209073176, 0.937357162), (0.00997743871, 0.0470450767, 111.886764)),
    (1.0, (1.73848403, 0.311168974, 1.17490871), (0.0136068604, 0.0615960463, 121.922711)),
    # Fused silica: Malitson 1965.
    (1.0, (0.6961663, 0.4079426, 0.8974794), (0.0046791482585, 0.013512063074, 97.934002538)),
    # Water at 20 °C: Daimon and Masumura 2007.
    (
        1.0,
        (0.5684027565, 0.1726177391, 0.02086189578, 0.1130748688),
        (0.005101829712, 0.01821153936, 0.02620722293, 10.69792721),
    ),
)
_ROW_LENGTH = 9  # A, then four of B and four of C.
_SELLMEIER: Any = np.array(
    [[a, *np.pad(b, (0, 4 - len(b))), *np.pad(c, (0, 4 - len(c)))] for a, b, c in _SELLMEIER_TERMS],
    np.float32,
).ravel()


@inline
def measured_ior(medium: int, wavelength_nm: float) -> float:
    row = (medium - 1) * _ROW_LENGTH
    squared_um = (wavelength_nm * 1e-3) ** 2
    strengths = load_lanes(Float4, _SELLMEIER, row + 1)
    terms = strengths * squared_um / (squared_um - load_lanes(Float4, _SELLMEIER, row + 5))
    return sqrt(_SELLMEIER[row] + terms.x + terms.y + terms.z + terms.w)


@inline
def is_dispersive(closure: Closure) -> bool:
    return closure.medium != 0 or closure.abbe_number > 0


@inline
def ior_at(closure: Closure, wavelength_nm: float) -> float:
    """A measured medium's ior, or else Cauchy's A + B / λ², fitted to the IOR and Abbe number."""
    if wavelength_nm <= 0:
        wavelength_nm = D_LINE_NM
    if closure.medium != 0:
        return measured_ior(closure.medium, wavelength_nm)
    ior = closure.ior
    if closure.abbe_number > 0:
        shape = (1 / wavelength_nm**2 - 1 / D_LINE_NM**2) / (1 / F_LINE_NM**2 - 1 / C_LINE_NM**2)
        ior += (ior - 1) * shape / closure.abbe_number
    return clamp(ior, LOWEST_IOR, HIGHEST_IOR)
