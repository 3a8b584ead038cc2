"""The options that say how to read an echo's file."""

from pydantic import Field

from feedhorn.io.products.echoes.echo import MAX_SAMPLES, read_echo
from feedhorn.io.products.echoes.radar_parameters import PLAUSIBLE_HZ
from feedhorn.io.sources.files import File, MemoryFile, in_memory
from feedhorn.radar.echoes.echo import Echo, Radar
from feedhorn.tasks.base import Options

NAME = "echoes"
MAX_ECHO_BYTES = 32 * MAX_SAMPLES  # twice the samples as complex128


def hertz_option(field: str, meaning: str) -> float | None:
    """Declare an option for one of the radar's frequencies, with its plausible range."""
    lowest, highest = PLAUSIBLE_HZ[field]
    return Field(None, ge=lowest, le=highest, description=f"{meaning}, in hertz.")


class EchoOptions(Options):
    """The radar's parameters. Each overrides what the file says."""

    prf: float | None = hertz_option("prf", "The pulse repetition frequency")
    carrier: float | None = hertz_option("carrier", "The centre frequency")
    bandwidth: float | None = hertz_option("bandwidth", "The span from the first frequency to the last")

    def read(self, file: File | MemoryFile, usual: Radar, frequencies: int | None = None) -> Echo:
        """Read an echo, taking from `usual` the parameters that neither the options nor the file state."""
        given = {field: value for field in PLAUSIBLE_HZ if (value := getattr(self, field))}
        content = in_memory(file, MAX_ECHO_BYTES, "for an echo. Cut the record into several files.")
        return read_echo(content, given, usual, frequencies, MAX_SAMPLES)
