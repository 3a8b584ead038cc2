"""A child process that runs one call at a time, for work that may crash or hang."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

from feedhorn.core.processes import end_with

Result = TypeVar("Result")


class Crashed(RuntimeError):
    pass


class Hung(RuntimeError):
    pass


class HelperProcess:
    """It starts with a call, and ends when idle or with its parent. It never imports the parent's main script."""

    def __init__(self, idle_seconds: float, max_seconds: float) -> None:
        self._idle_seconds, self._max_seconds = idle_seconds, max_seconds
        self._pipe: Connection[Any, Any] | None = None
        self._kill: Callable[[], None] = lambda: None
        self._lock = threading.Lock()

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """The function and its arguments must pickle."""
        with self._lock:
            try:
                if not self._pipe or self._pipe.closed or self._pipe.poll():  # it has something to read once it ends
                    self._start()
                assert self._pipe
                self._pipe.send((function, arguments))
                if not self._pipe.poll(self._max_seconds):
                    raise Hung(f"no answer in {self._max_seconds} seconds")
                error, result = self._pipe.recv()
            except BaseException as failure:  # after an interruption too, its answer must not reach the next call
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

    def _start(self) -> None:
        self.end()
        self._pipe, theirs = Pipe()
        with theirs:
            numbers = theirs.fileno(), os.getpid(), self._idle_seconds
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as child; child._serve(*{numbers})"],
                stdin=subprocess.DEVNULL,
                pass_fds=numbers[:1],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                process_group=0,  # Ctrl-C is for the parent
            )
        self._kill = process.kill
        threading.Thread(target=process.wait, daemon=True).start()


def _serve(descriptor: int, parent: int, idle_seconds: float) -> NoReturn:
    end_with(parent)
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
