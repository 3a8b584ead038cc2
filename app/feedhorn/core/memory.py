"""Admission by memory: work declares what it needs before it allocates, and the service grants it from a budget.

Work never waits while it holds memory, since that could deadlock. After a `Shortage` it releases everything, waits
until the whole amount is free, and starts again. Outside a `Claim`, as in the in-process client, every need is granted.
"""

import ctypes
import math
import threading
import time
import traceback
from collections.abc import Callable
from contextvars import ContextVar

from feedhorn.core.memory_budget import UNIT_BYTES, Budget
from feedhorn.errors import FeedhornError, TooLarge, Unavailable

UNCOUNTED_BYTES = 2**22  # a claim of up to this size takes nothing from the budget
POLL_SECONDS = 0.05

trimmers: list[Callable[[], None]] = []  # functions that each free a library's cached memory
_claim: ContextVar[Claim | None] = ContextVar("claim", default=None)


class Shortage(Unavailable):
    def __init__(self, message: str = "The service has no memory free for this. Try again shortly.") -> None:
        super().__init__(message)


def need(purpose: str, size: int, *, is_rough: bool = False) -> None:
    """Claim `size` bytes until the work ends. Raise `Shortage` if they are in use, or `TooLarge` if they never fit.

    A thread's claims for one purpose are taken to be sequential, so only the largest counts. An estimate marked
    `is_rough` is capped at the budget, so that an overestimate never refuses a request.
    """
    if claim := _claim.get():
        claim.need(purpose, size, is_rough)


def can_spare(size: int) -> bool:
    """Try to claim `size` bytes of optional memory, such as a cache, and return whether they were granted."""
    claim = _claim.get()
    return not claim or claim.can_spare(size)


class Claim:
    """The memory that one request, or one step of a job, holds."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._needs: dict[tuple[str, int, bool], int] = {}  # by purpose, thread and roughness
        self._needed = 0  # the most that any attempt has needed
        self._spared = 0
        self._units: list[int] = []
        self._lock = threading.Lock()

    def attempt[Result](self, work: Callable[[], Result]) -> Result:
        """Run `work` with this claim. After a `Shortage` nothing is held, and `renew` prepares another attempt."""
        token = _claim.set(self)
        try:
            return work()
        except FeedhornError as error:
            traceback.clear_frames(error.__traceback__)  # they hold the work's arrays
            self.keep(0)
            raise
        finally:
            _claim.reset(token)
            if self._needed > self.budget.size // 4:
                _trim()

    def renew(self) -> bool:
        """Try to acquire all the memory that the last attempt needed, and return whether that succeeded."""
        self._needs, self._spared = {}, 0
        return self._hold(self._needed)

    def run[Result](self, work: Callable[[], Result]) -> Result:
        """Run `work`, retrying after each `Shortage` for as long as it takes, and then release the memory."""
        while True:
            try:
                return self.attempt(work)
            except Shortage:
                pass
            finally:
                self.keep(0)
            while not self.renew():
                time.sleep(POLL_SECONDS)

    def keep(self, size: int) -> None:
        """Release all but `size` bytes."""
        with self._lock:
            count = _units_for(size)
            self.budget.give_back(self._units[count:])
            del self._units[count:]

    def need(self, purpose: str, size: int, is_rough: bool) -> None:
        key = purpose, threading.get_ident(), is_rough
        with self._lock:
            needs = self._needs | {key: max(size, self._needs.get(key, 0))}
            firm = [part for (_, _, rough), part in needs.items() if not rough]
            if (total := sum(firm)) > self.budget.size:
                raise TooLarge(
                    f"The input needs {total >> 20:,} MiB of memory or more, and the service has "
                    f"{self.budget.size >> 20:,} MiB for requests. Send a smaller one, or give the service more memory."
                )
            self._needs = needs
            self._needed = max(self._needed, min(sum(needs.values()), self.budget.size))
            if not self._hold(self._needed + self._spared):
                raise Shortage

    def can_spare(self, size: int) -> bool:
        with self._lock:
            spared = self._spared + size
            if spared > self.budget.size // 4 or not self._hold(self._needed + spared):
                return False
            self._spared = spared
            return True

    def _hold(self, size: int) -> bool:
        if (missing := _units_for(size) - len(self._units)) <= 0:
            return True
        taken = self.budget.take(missing)
        self._units += taken
        return bool(taken)


def _units_for(size: int) -> int:
    return math.ceil(size / UNIT_BYTES) if size > UNCOUNTED_BYTES else 0


def _trim() -> None:
    """Return freed memory to the system. glibc keeps it in a heap for each thread, where no other can use it."""
    for trimmer in trimmers:
        trimmer()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
