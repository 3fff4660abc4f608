"""The settings of the Python process that measurably save time or memory."""

import atexit
import gc
import os

_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK_BYTES = 256 * 1024


def tune_process() -> None:
    """Make garbage collection rarer and skip it at exit, and limit OpenBLAS to one thread."""
    # At the usual 700, a command takes 5% more CPU time, and laying out a long article 12% more.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The last collection adds a quarter to a short command's CPU time.
    # The ranker's matrices are small: numpy's other threads would only spin, and keep buffers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def return_freed_memory() -> None:
    """Make glibc give large freed blocks back to the system, as a long-lived process needs.

    It would keep the ranker's freed matrices: the benchmark of a year's runs then ends at
    300 MB instead of 246 MB.
    """
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)
