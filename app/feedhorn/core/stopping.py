"""Lets long loops anywhere end once nobody waits for their result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from feedhorn.errors import Stopped

_is_stopped: ContextVar[Callable[[], bool]] = ContextVar("is_stopped", default=lambda: False)


@contextmanager
def stopping_when(is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Within this context, and in the pool's threads that it uses, `check_stopped` asks `is_stopped`."""
    token = _is_stopped.set(is_stopped)
    try:
        yield
    finally:
        _is_stopped.reset(token)


def check_stopped() -> None:
    """Raise `Stopped` if nobody waits for the work at hand."""
    if _is_stopped.get()():
        raise Stopped("The work was called off.")
