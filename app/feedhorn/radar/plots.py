"""Amplitudes on a grid whose axes mean something."""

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
