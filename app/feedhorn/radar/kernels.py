"""Decorators that compile loops over arrays with Numba."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop to machine code that is cached on disk and runs without the GIL."""
    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a `kernel` that may add in any order, so that its sums are vectorised."""
    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"}))


def fusing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a `kernel` that may multiply and add in one instruction."""
    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy", fastmath={"contract"}))


def is_first_run() -> bool:
    """Say whether this is the first call since the package was installed, when no kernel is in the cache yet."""
    probe: Any = numba.njit(_nothing, cache=True)
    probe()
    return not probe.stats.cache_hits


def _nothing() -> None:
    pass
