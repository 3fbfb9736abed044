"""Random Per Island: one number for each connected part of a mesh."""

from ...compiler import Array, Int32, entry, inline
from .hashes import hash_integer


@inline
def _root(parents: Array[Int32], vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@entry
def number_islands(
    edges: Array[Int32], parents: Array[Int32], ranks: Array[Int32], randoms: Array[float]
) -> None:
    """Fills `randoms` for each vertex. `parents` starts as 0, 1, 2 and so on, and `ranks` as zeros.

    The number is a hash of the island's root in a union-find. To get Cycles' roots, edges are
    joined in order and by rank, with a tie going to the edge's first vertex.
    """
    for first in range(0, len(edges), 2):
        root, other = _root(parents, edges[first]), _root(parents, edges[first + 1])
        if root == other:
            continue
        if ranks[root] < ranks[other]:
            root, other = other, root
        parents[other] = root
        ranks[root] += ranks[root] == ranks[other]
    for vertex in range(len(randoms)):
        randoms[vertex] = hash_integer(_root(parents, vertex))
