"""A pool of threads for kernels, which run without the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class ThreadPool:
    def __init__(self, count: int) -> None:
        self.count = max(count, 1)
        self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="seidel")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        items = list(items)
        if len(items) == 1 or self.count == 1:
            return [work(item) for item in items]
        return list(self._pool.map(work, items))

    def over_range(
        self, work: Callable[[int, int], Result], count: int, least_share: int = 16384
    ) -> list[Result]:
        """Calls `work(start, end)` on pieces of `range(count)` that are worth a thread's while."""
        share = max(least_share, -(-count // (4 * self.count)))
        return self.map(
            lambda start: work(start, min(start + share, count)), range(0, count, share)
        )
