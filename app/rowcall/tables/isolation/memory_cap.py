"""The memory that reading one file may take."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

if sys.platform == "linux":
    import resource

_least = _most = 0


def impose(spare_bytes: int) -> None:
    """Cap this process, and make it the one that the kernel kills when memory runs out."""
    global _least, _most
    inherited, hard = resource.getrlimit(resource.RLIMIT_AS)
    _most = sys.maxsize if inherited == resource.RLIM_INFINITY else inherited
    _least = min(psutil.Process().memory_info().vms + spare_bytes, _most)
    resource.setrlimit(resource.RLIMIT_AS, (_least, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Rust aborts when it meets the cap.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def allow(held_bytes: int) -> None:
    """Raise the cap, if there is one, by what a format has to hold at once."""
    if _least:
        now, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (max(now, min(_least + held_bytes, _most)), hard))
