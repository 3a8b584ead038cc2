"""Runs a decoder in a helper process, for the libraries that a damaged file can crash."""

from collections.abc import Callable

from feedhorn.core.helper_process import Crashed, HelperProcess

_helper = HelperProcess(idle_seconds=120, max_seconds=60)


def run_isolated[*Arguments, Result](decode: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    try:
        return _helper.call(decode, *arguments)
    except Crashed:  # an earlier file may have corrupted the helper's memory, so try once in a new one
        return _helper.call(decode, *arguments)
