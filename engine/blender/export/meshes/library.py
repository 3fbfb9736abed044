"""The meshes of the last export, so that the next one reuses those that have not changed."""

from collections.abc import Collection, Hashable, Iterable, Mapping

from ....scene.description import Mesh
from .requests import POINTS_PER_TRIANGLE, Request


class MeshLibrary:
    """In an animation, Blender does not say what changed, so meshes are recognised by content.

    In the viewport it does say, and unchanged meshes are not even read.
    """

    def __init__(self) -> None:
        self._by_content: dict[bytes, Mesh] = {}
        self._fingerprints: dict[Hashable, bytes] = {}  # By `Request.key`.

    def new_triangles(self, requests: Iterable[Request]) -> int:
        """How many more triangles the library would hold after fetching these."""
        held = sum(
            len(mesh.triangles) or len(mesh.positions) // POINTS_PER_TRIANGLE
            for mesh in self._by_content.values()
        )
        return max(sum(request.triangles for request in requests) - held, 0)

    def fetch(
        self, requests: Mapping[Hashable, Request], changed_uids: Collection[int] | None
    ) -> dict[Hashable, Mesh]:
        """`changed_uids` are the objects with new geometry, or None if any may have."""
        by_content: dict[bytes, Mesh] = {}
        fingerprints = {}
        for request in requests.values():
            is_current = changed_uids is not None and request.owner_uid not in changed_uids
            fingerprint = self._fingerprints.get(request.key) if is_current else None
            if fingerprint is None:
                raw = request.read()
                fingerprint = raw.fingerprint()
                if fingerprint not in self._by_content and fingerprint not in by_content:
                    by_content[fingerprint] = raw.triangulated()
            if fingerprint not in by_content:
                by_content[fingerprint] = self._by_content[fingerprint]
            fingerprints[request.key] = fingerprint
        self._by_content, self._fingerprints = by_content, fingerprints
        return {name: by_content[fingerprints[request.key]] for name, request in requests.items()}
