"""Running the compiler and the loader on a thread whose stack is large enough for them.

One function of LLVM's AArch64 printer has a frame of 503 KB (llvm-project pull 176488), and the
thread that Blender renders on has 524 KB on macOS. An overflow would end the process.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_STACK_BYTES = 16 << 20
_starting = threading.Lock()  # Python has one stack size, for all the threads that it starts.


def call(work: Callable[[], Result]) -> Result:
    """Wait for `work` to return or raise on such a thread."""
    pool = ThreadPoolExecutor(1, "Seidel compiler")
    with _starting:
        usual_bytes = threading.stack_size(_STACK_BYTES)
        try:
            outcome = pool.submit(work)
        finally:
            threading.stack_size(usual_bytes)
    with pool:
        return outcome.result()
