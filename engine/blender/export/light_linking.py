"""Light and shadow linking as bit sets: one bit for each receiver or blocker collection in use."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from ...errors import SeidelError
from ...scene.description import EVERY_LINK_SET, MAX_LINK_SETS
from .survey import Source


class ObjectLinks(NamedTuple):
    """Fields of `SceneObject`. A `Lamp` has the first two."""

    link_set: int = 0
    shadow_set: int = 0
    lit_by: int = EVERY_LINK_SET
    blocks: int = EVERY_LINK_SET
    is_listed_blocker: bool = False


_UNLINKED = ObjectLinks()


class Linking:
    def __init__(self, sources: Collection[Source]) -> None:
        self._light = _LinkSets("Light", (source.look.receivers for source in sources))
        self._shadow = _LinkSets("Shadow", (source.look.blockers for source in sources))

    def of(self, source: Source) -> ObjectLinks:
        if not (self._light.numbers or self._shadow.numbers):
            return _UNLINKED
        return ObjectLinks(
            link_set=self._light.number_of(source.look.receivers),
            shadow_set=self._shadow.number_of(source.look.blockers),
            lit_by=self._light.sets_that_hold(source),
            blocks=self._shadow.sets_that_hold(source),
            is_listed_blocker=any(map(self._shadow.lists, (source.owner, source.parent))),
        )


class _LinkSets:
    """An emitter belongs to one set, and an object has a bit for each set that holds it."""

    def __init__(self, kind: str, collections: Iterable[Any]) -> None:
        """An emitter that is not linked has None for its collection, and belongs to set 0."""
        self._kind = kind
        # All three tables go by `session_uid`: of a collection here, and of an object below.
        self.numbers: dict[int, int] = {}
        self._included: defaultdict[int, int] = defaultdict(int)
        self._excluded: defaultdict[int, int] = defaultdict(int)
        self._holding_unlisted = EVERY_LINK_SET  # The sets that hold objects they do not list.
        for collection in collections:
            if collection is not None and collection.original.session_uid not in self.numbers:
                self._add(collection.original)

    def number_of(self, collection: Any) -> int:
        return 0 if collection is None else self.numbers[collection.original.session_uid]

    def lists(self, obj: Any) -> bool:
        uid = obj.original.session_uid
        return uid in self._included or uid in self._excluded

    def sets_that_hold(self, source: Source) -> int:
        """An instance that no set lists counts as the object that instances it."""
        uid = (source.owner if self.lists(source.owner) else source.parent).original.session_uid
        return (self._holding_unlisted | self._included.get(uid, 0)) & ~self._excluded.get(uid, 0)

    def _add(self, collection: Any) -> None:
        number = len(self.numbers) + 1
        if number == MAX_LINK_SETS:
            raise SeidelError(
                f'{self._kind} linking collection "{collection.name}" is one more than the '
                f"{MAX_LINK_SETS - 1} that can be used at once. Let lights share collections."
            )
        self.numbers[collection.session_uid] = number
        members = [[obj] for obj in collection.objects]
        members += [child.all_objects for child in collection.children]
        entries = [*collection.collection_objects, *collection.collection_children]
        for objects, entry in zip(members, entries, strict=True):
            is_included = entry.light_linking.link_state == "INCLUDE"
            for obj in objects:
                (self._included if is_included else self._excluded)[obj.session_uid] |= 1 << number
                if is_included:
                    self._holding_unlisted &= ~(1 << number)
