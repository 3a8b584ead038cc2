"""The process in which users' geometries are handled, so that no file can crash or stall a worker."""

import resource
import warnings
from collections.abc import Callable
from contextlib import suppress

from feedhorn.core.helper_process import HelperProcess, Hung
from feedhorn.errors import TooLarge
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage

MAX_MEMORY_BYTES, MAX_SECONDS = 2**32, 120

_helper = HelperProcess(idle_seconds=120, max_seconds=MAX_SECONDS)


def run_in_helper[*Arguments, Result](
    name: str, function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    """Call `function` within limits on time and memory. A failure is reported as a fault of the file `name`."""
    with reporting_damage(name):
        try:
            result: Result = _helper.call(_within_limits, function, *arguments)
        except Hung, MemoryError:
            raise TooLarge(f"{name} takes too much time or memory. Simplify it, or cut it to the scene.") from None
    return result


def _within_limits[*Arguments, Result](function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    with suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with gdal.environment(), warnings.catch_warnings(action="ignore"):
        return function(*arguments)
