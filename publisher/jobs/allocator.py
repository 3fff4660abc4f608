"""Keeps a long-lived process from holding on to memory that it has freed."""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3
_LARGE = 256 * 1024


def return_large_blocks() -> None:
    """Make glibc give large freed blocks of memory back to the operating system.

    Left alone, glibc keeps the ranker's freed matrices, once for each thread that had them.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE)
