"""A child process that runs one call at a time, for work that may crash or hang.

The process pools of the libraries do not fit. `concurrent.futures` and pebble run the user's main script again in a
spawned child. loky does not, but starts three processes for one, which outlive a killed parent, and takes 0.4 ms
against 0.1 ms to pass 128 KiB there and back.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn

from feedhorn.core.processes import exit_with_parent
from feedhorn.core.stopping import check_stopped

CHECK_SECONDS = 0.2


class Crashed(RuntimeError):
    pass


class Hung(RuntimeError):
    pass


class HelperProcess:
    """Starts with the first call, and ends when it has been idle for `idle_seconds` or its parent dies."""

    def __init__(self, idle_seconds: float, max_seconds: float) -> None:
        self._idle_seconds, self._max_seconds = idle_seconds, max_seconds
        self._pipe: Connection[Any, Any] | None = None
        self._kill: Callable[[], None] = lambda: None
        self._lock = threading.Lock()

    def call[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run `function` in the child, or raise `Crashed` or `Hung`. The function and its arguments must pickle.

        If the caller's work is cancelled, the call stops waiting for its turn, or kills the child that runs it.
        """
        with self._exclusively():
            try:
                # Between calls, the pipe is readable only if the child has ended.
                if not self._pipe or self._pipe.closed or self._pipe.poll():
                    self._start()
                assert self._pipe
                self._pipe.send((function, arguments))
                deadline = time.monotonic() + self._max_seconds
                while not self._pipe.poll(min(CHECK_SECONDS, self._max_seconds)):
                    check_stopped()
                    if time.monotonic() >= deadline:
                        raise Hung(f"no answer in {self._max_seconds} seconds")
                error, result = self._pipe.recv()
            except BaseException as failure:  # even on Ctrl-C, or a late answer would reach the next call
                self.end()
                if isinstance(failure, EOFError | ConnectionError):
                    raise Crashed("its process crashed") from None
                raise
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def end(self) -> None:
        self._kill()
        if self._pipe:
            self._pipe.close()

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=CHECK_SECONDS):
            check_stopped()
        try:
            yield
        finally:
            self._lock.release()

    def _start(self) -> None:
        self.end()
        self._pipe, child_end = Pipe()
        with child_end:
            arguments = child_end.fileno(), os.getpid(), self._idle_seconds
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as child; child._serve(*{arguments})"],
                stdin=subprocess.DEVNULL,
                pass_fds=[child_end.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                process_group=0,  # Ctrl-C is for the parent
            )
        self._kill = process.kill
        threading.Thread(target=process.wait, daemon=True).start()


def _serve(descriptor: int, parent: int, idle_seconds: float) -> NoReturn:
    exit_with_parent(parent)
    with suppress(OSError):  # if memory runs out, Linux should kill this process and not a worker
        Path("/proc/self/oom_score_adj").write_text("1000")
    pipe: Connection[Any, Any] = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    with suppress(EOFError, ConnectionError):
        while pipe.poll(idle_seconds):
            pipe.send(_attempt(*pipe.recv()))
    os._exit(0)


def _attempt(function: Callable[..., object], arguments: tuple[object, ...]) -> tuple[Exception | None, object]:
    try:
        return None, function(*arguments)
    except Exception as error:
        return error, None
