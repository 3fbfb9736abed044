"""Turns the glass names that lens files and users write into glasses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .catalog import CATALOG_PATH, CatalogGlass, glasses, read_table
from .glass import Glass

_SYNONYMS = {
    "FSILICA": "SILICA",
    "FUSEDSILICA": "SILICA",
    "C7980": "SILICA",
    "SUPRASIL": "SILICA",
    "CAFL": "CAF2",
    "ACRYLIC": "PMMA",
    "ZE48R": "E48R",
    "ZEONEXE48R": "E48R",
    "SF56": "SF56A",
    "K9": "HK9L",
}
# Sheet glass that the database gives no formula for, from the indices it lists.
_SHEET_GLASSES = {"B270": Glass(1.523, 58.8)}
_SIX_DIGIT_CODE = re.compile(r"(\d{3})(\d{3})")


class Match(NamedTuple):
    glass: Glass
    note: str = ""  # What the user should know about a choice or a substitution.


def find_glass(name: str, makers: Sequence[str] = ()) -> Match | None:
    """Looks in the catalogs of `makers` in order, then among old Schott glasses, then anywhere.

    Case, hyphens and underscores do not matter.
    """
    if name in glasses():
        return Match(_measured(glasses()[name]))
    if code := _SIX_DIGIT_CODE.fullmatch(name):
        return Match(Glass(float(f"1.{code[1]}"), int(code[2]) / 10))
    key = _key(name)
    if key.endswith("MOLD") and (raw := find_glass(key[:-4], makers)):
        return Match(raw.glass, f"{name} is taken as {raw.glass.name or key[:-4]} before moulding.")

    namesakes = _by_key().get(_SYNONYMS.get(key, key), [])
    listed = [glass for maker in makers for glass in namesakes if _is_made_by(glass, maker)]
    if not listed and not any(glass.maker == "Schott" for glass in namesakes):
        old = _old_schott_glass(name)
        may_be_schott = not makers or any("SCHOTT" in maker.upper() for maker in makers)
        if old and (may_be_schott or not namesakes):
            return old
    if not namesakes:
        return Match(_SHEET_GLASSES[key]) if key in _SHEET_GLASSES else None
    chosen = (listed or namesakes)[0]
    note = f"Several makers have a glass {name}; {chosen.maker}'s is used."
    return Match(_measured(chosen), note if len(listed or namesakes) > 1 else "")


def _old_schott_glass(name: str) -> Match | None:
    key = _family_key(name)
    if glass := _obsolete().get(key):
        return Match(glass)
    for successor in _by_key().get(f"N{key}", []):
        if successor.maker == "Schott":
            return Match(_measured(successor), f"{name} is taken as {successor.label}.")
    return None


def _measured(glass: CatalogGlass) -> Glass:
    return Glass(glass.nd, glass.abbe_number, glass.label)


def _is_made_by(glass: CatalogGlass, catalog_name: str) -> bool:
    """Catalog names carry dates and owners: SUMITA_AUG2011, NIKON-HIKARI."""
    return glass.maker.upper() in catalog_name.upper()


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.upper())


def _family_key(name: str) -> str:
    """Schott marked a new recipe for the same figures with an N or an A: LAFN21, SSK4A."""
    return re.sub(r"(?<=[A-Z])N(?=\d)|(?<=\d)A$", "", _key(name))


@cache
def _by_key() -> dict[str, list[CatalogGlass]]:
    table = defaultdict(list)
    for glass in glasses().values():
        table[_key(glass.name)].append(glass)
    return dict(table)


@cache
def _obsolete() -> dict[str, Glass]:
    return {
        _family_key(name): Glass(float(nd), float(abbe_number), name)
        for name, nd, abbe_number in read_table(CATALOG_PATH.with_name("obsolete_glasses.tsv"))
    }
