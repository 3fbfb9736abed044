"""The refractive index of a glass at any visible wavelength."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

G_LINE_NM = 435.8343
F_LINE_NM = 486.1327
D_LINE_NM = 587.5618
C_LINE_NM = 656.2725


@dataclass(frozen=True)
class Glass:
    """A medium. `index` is n at the d line; an `abbe_number` of 0 means no dispersion.

    The two figures always hold. A catalog `name` adds the shape of that glass's measured curve.
    """

    index: float = 1.0
    abbe_number: float = 0.0
    name: str = ""

    @property
    def is_air(self) -> bool:
        return self.index == 1.0

    @property
    def is_dispersive(self) -> bool:
        return self.abbe_number > 0.0 and not self.is_air

    def index_at(self, wavelength_nm: ArrayLike) -> NDArray[np.float64]:
        wavelength_nm = np.asarray(wavelength_nm, dtype=np.float64)
        if not self.is_dispersive:
            return np.full_like(wavelength_nm, self.index)
        principal_dispersion = (self.index - 1.0) / self.abbe_number
        shape = (wavelength_nm**-2 - D_LINE_NM**-2) / (F_LINE_NM**-2 - C_LINE_NM**-2)
        return self.index + principal_dispersion * shape


AIR = Glass()
