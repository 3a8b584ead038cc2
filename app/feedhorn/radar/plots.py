"""Amplitudes on a grid with named axes in physical units, ready to be drawn as a chart."""

from dataclasses import dataclass

from feedhorn.core.arrays import Array, Floats


@dataclass(frozen=True)
class Axis:
    name: str
    unit: str
    values: Array  # ascending, in even steps


@dataclass(frozen=True)
class Plot:
    title: str
    amplitude: Floats
    rows: Axis
    columns: Axis
