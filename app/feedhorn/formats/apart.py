"""Runs a decoder in a helper process, for the libraries that a damaged file can crash."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from joblib.externals.loky import BrokenProcessPool, get_reusable_executor

IDLE_SECONDS = 120  # then the helper ends, also if its parent was killed
MAX_SECONDS = 60

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_one_at_a_time = threading.Lock()  # so that a crash fails no other file


def run_apart(decode: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    with _one_at_a_time:
        for _ in range(2):  # the file before may have left the helper's memory in disorder
            helper = get_reusable_executor(1, timeout=IDLE_SECONDS)
            try:
                with suppress(BrokenProcessPool):
                    result: Result = helper.submit(decode, *args, **kwargs).result(MAX_SECONDS)
                    return result
            except TimeoutError:
                helper.shutdown(kill_workers=True)
                break
    raise RuntimeError("the decoder crashed or hung on it")
