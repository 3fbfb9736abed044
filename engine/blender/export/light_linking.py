"""Light linking as bit sets: one bit for each receiver collection in use."""

from collections import defaultdict
from typing import Any

from ...errors import SeidelError
from ...scene.description import EVERY_LINK_SET, MAX_LINK_SETS


class LinkSets:
    """Ask for every emitter's `link_set` first, then for the receivers' `lit_by`."""

    def __init__(self) -> None:
        self._sets: dict[int, int] = {}
        self._lights_strangers = EVERY_LINK_SET  # The sets that light objects they do not list.
        self._included: defaultdict[int, int] = defaultdict(int)
        self._excluded: defaultdict[int, int] = defaultdict(int)

    def link_set(self, receivers: Any) -> int:
        if receivers is None:
            return 0
        receivers = receivers.original
        if receivers.session_uid not in self._sets:
            self._add(receivers)
        return self._sets[receivers.session_uid]

    def lit_by(self, obj: Any, parent: Any) -> int:
        """An instance that no set lists is lit as the object that instances it."""
        if not self._sets:
            return EVERY_LINK_SET
        uid = obj.original.session_uid
        if uid not in self._included and uid not in self._excluded:
            uid = parent.original.session_uid
        return (self._lights_strangers | self._included.get(uid, 0)) & ~self._excluded.get(uid, 0)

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
                    self._lights_strangers &= ~(1 << number)
