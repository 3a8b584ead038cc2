"""Runs a decoder in a helper process, for the libraries that a damaged file can crash."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from joblib.externals.loky import BrokenProcessPool, get_reusable_executor

IDLE_SECONDS = 120  # then the helper ends
MAX_SECONDS = 60

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_one_at_a_time = threading.Lock()  # so that a crash fails no other file


def run_apart(decode: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    with _one_at_a_time:
        for _ in range(2):  # the file before may have left the helper's memory in disorder
            helper = get_reusable_executor(1, timeout=IDLE_SECONDS, initializer=_end_with_parent)
            try:
                with suppress(BrokenProcessPool):
                    result: Result = helper.submit(decode, *args, **kwargs).result(MAX_SECONDS)
                    return result
            except TimeoutError:
                helper.shutdown(kill_workers=True)
                break
    raise RuntimeError("the decoder crashed or hung on it")


def _end_with_parent() -> None:
    """A server's worker ends by a signal, with no chance to stop its helper."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
