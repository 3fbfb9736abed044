"""Light linking as bit sets: one bit for each receiver collection in use."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...errors import SeidelError
from ...scene.description import EVERY_LINK_SET, MAX_LINK_SETS


class LinkSets:
    """An emitter belongs to one set, and an object has a bit for each set that lights it."""

    def __init__(self, receiver_collections: Iterable[Any]) -> None:
        """An emitter that is not linked has None for its collection, and belongs to set 0."""
        # All three tables go by `session_uid`: of a collection here, and of an object below.
        self._sets: dict[int, int] = {}
        self._included: defaultdict[int, int] = defaultdict(int)
        self._excluded: defaultdict[int, int] = defaultdict(int)
        self._lighting_unlisted = EVERY_LINK_SET  # The sets that light objects they do not list.
        for receivers in receiver_collections:
            if receivers is not None and receivers.original.session_uid not in self._sets:
                self._add(receivers.original)

    def link_set(self, receivers: Any) -> int:
        return 0 if receivers is None else self._sets[receivers.original.session_uid]

    def lit_by(self, obj: Any, parent: Any) -> int:
        """An instance that no set lists is lit as the object that instances it."""
        if not self._sets:
            return EVERY_LINK_SET
        uid = obj.original.session_uid
        if uid not in self._included and uid not in self._excluded:
            uid = parent.original.session_uid
        return (self._lighting_unlisted | self._included.get(uid, 0)) & ~self._excluded.get(uid, 0)

    def _add(self, receivers: Any) -> None:
        number = len(self._sets) + 1
        if number == MAX_LINK_SETS:
            raise SeidelError(
                f'Light linking collection "{receivers.name}" is one more than the '
                f"{MAX_LINK_SETS - 1} that can be used at once. Let lights share collections."
            )
        self._sets[receivers.session_uid] = number
        members = [[obj] for obj in receivers.objects]
        members += [child.all_objects for child in receivers.children]
        entries = [*receivers.collection_objects, *receivers.collection_children]
        for objects, entry in zip(members, entries, strict=True):
            is_included = entry.light_linking.link_state == "INCLUDE"
            for obj in objects:
                (self._included if is_included else self._excluded)[obj.session_uid] |= 1 << number
                if is_included:
                    self._lighting_unlisted &= ~(1 << number)
