"""The operation that draws an echo as range profiles, a spectrogram or a range-Doppler image."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File, only_one
from feedhorn.io.writers.charts import HEIGHT, WIDTH, chart
from feedhorn.io.writers.encoding import npy_bytes, npz_bytes, png_bytes
from feedhorn.radar.echoes import views
from feedhorn.radar.echoes.echo import Radar
from feedhorn.radar.plots import Plot
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import MemoryReply, Operation
from feedhorn.tasks.echoes.reading import EchoOptions


class ViewOptions(EchoOptions):
    kind: Literal["hrrp", "jtf", "rid"] = Field(
        "hrrp", description="Range profiles, the time-frequency picture, or the range-instantaneous-Doppler image."
    )
    format: Literal["png", "npy", "npz"] = Field(
        "png", description="A labelled picture, the amplitudes, or the amplitudes with their axes."
    )
    window: int = Field(24, ge=8, le=4096, description="The number of pulses in each Doppler spectrum of jtf and rid.")
    time: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="The time of the rid image, in seconds. The default is the middle."
    )


def view(files: Sequence[File], options: ViewOptions, engine: Engine, workspace: Workspace) -> MemoryReply:
    """Send one echo of any size, as for `classify`.

    The array is time by range for `hrrp`, time by Doppler for `jtf`, and Doppler by range for `rid`. Range grows away
    from the radar, Doppler is positive towards it, and both are 0 at index `size // 2`.
    """
    file = only_one(files, "echo")
    echo, name = options.read(file, Radar()), file.name
    if options.kind != "jtf" and echo.wideband is None:
        raise BadInput(f"{name} has no wideband echo, which {options.kind} needs. A narrowband echo gives kind=jtf.")
    instant = echo.pulses // 2 if options.time is None else options.time * echo.radar.prf
    if instant >= echo.pulses - 0.5:
        raise BadInput(
            f"The last pulse of {name} is at {(echo.pulses - 1) / echo.radar.prf:g} s. Give an earlier time."
        )
    cells = WIDTH if options.format == "png" and echo.pulses <= HEIGHT else 0  # for a smooth picture
    if options.kind == "hrrp":
        plot = views.hrrp(echo, cells)
    elif options.kind == "jtf":
        plot = views.jtf(echo, options.window)
    else:
        plot = views.rid(echo, round(instant), options.window, cells)
    return MemoryReply(_encoded(plot, options.format), options.format)


def _encoded(plot: Plot, encoding: str) -> bytes:
    if encoding == "npz":
        axes = {f"{axis.name}_{axis.unit}".lower(): axis.values for axis in (plot.rows, plot.columns)}
        return npz_bytes(amplitude=plot.amplitude, **axes)
    return png_bytes(chart(plot)) if encoding == "png" else npy_bytes(plot.amplitude)


VIEW = Operation(
    verb="view", summary="Show a view of an echo", options=ViewOptions, run=view, formats=("png", "npy", "npz")
)
