"""Keeps a process from holding on to memory. Call these before Arrow is imported."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def share_freed_memory() -> None:
    """Both allocators would keep each thread's peak for good."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _tune(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """To the system, once a request is done with it. Fitting models would be slower so."""
    share_freed_memory()
    _tune(_M_MMAP_THRESHOLD, 2**20)
    _tune(_M_TRIM_THRESHOLD, 2**21)


def _tune(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)
