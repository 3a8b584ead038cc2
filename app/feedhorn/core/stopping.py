"""Cancellation: lets a long loop anywhere in the code stop once its result is no longer wanted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from feedhorn.errors import Stopped

_is_stopped: ContextVar[Callable[[], bool]] = ContextVar("is_stopped", default=lambda: False)


@contextmanager
def stopping_when(is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Make `check_stopped` consult `is_stopped` within this context, including on the thread pool."""
    token = _is_stopped.set(is_stopped)
    try:
        yield
    finally:
        _is_stopped.reset(token)


def check_stopped() -> None:
    """Raise `Stopped` if the current work has been cancelled."""
    if _is_stopped.get()():
        raise Stopped("The work was cancelled.")
