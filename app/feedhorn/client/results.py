"""The client's results for chips, echoes and ISAR images. Each displays itself in a notebook."""

import html
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from feedhorn.client.inputs import Sendable
from feedhorn.client.saving import Target, save
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput
from feedhorn.io.writers.charts import chart
from feedhorn.io.writers.encoding import npy_bytes, npz_bytes, png_bytes
from feedhorn.io.writers.masks import mask_png
from feedhorn.io.writers.thumbnail import thumbnail
from feedhorn.radar.plots import Axis, Plot
from feedhorn.tasks import chips, isar
from feedhorn.tasks.classes import Classification, Result
from feedhorn.tasks.isar.parts import Parts
from feedhorn.tasks.isar.picture import Picture

SHOWN_RESULTS = 40
BAR = '<div style="background:linear-gradient(90deg,#4a90d966 {share:.0%},#0000 0)">{name} {share:.0%}</div>'
AXES = {"time_s": ("Time", "s"), "doppler_hz": ("Doppler", "Hz"), "range_m": ("Range", "m")}  # rows before columns


class Classes:
    """A result for each file, in order: its `name`, `label`, `confidence` and `probabilities`, or an `error`."""

    def __init__(self, table: Classification, chip_files: Sequence[Sendable], options: Mapping[str, str]) -> None:
        self._table, self._chip_files, self._options = table, chip_files, options
        self.model, self.results = table.model, table.results

    @property
    def labels(self) -> list[str | None]:
        return [result.label for result in self.results]

    def save(self, path: Target) -> Path:
        return save(path, {".csv": self._table.as_csv, ".json": lambda: self._table.model_dump_json(indent=2)})

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.labels[:8]))
        more = ", ..." if len(self) > 8 else ""
        return f"Classes({len(self)} by {self.model}: {shown}{more})"

    def _repr_html_(self) -> str:
        files = {file.name: file for file in self._chip_files}
        cards = "".join(self._card(result, files.get(result.name)) for result in self.results[:SHOWN_RESULTS])
        rest = f"<p>and {len(self) - SHOWN_RESULTS} more</p>" if len(self) > SHOWN_RESULTS else ""
        return f'<div style="display:flex;flex-wrap:wrap;gap:1em">{cards}</div>{rest}'

    def _card(self, result: Result, file: Sendable | None) -> str:
        picture = ""
        if file:
            with suppress(BadInput, OSError):
                chip = chips.ClassifyOptions.parse(self._options).read(file)
                picture = f'<img src="{thumbnail(chip)}">'
        likeliest = sorted(result.probabilities.items(), key=lambda item: -item[1])[:3]
        bars = "".join(BAR.format(name=html.escape(name), share=share) for name, share in likeliest)
        name, label = html.escape(Path(result.name).name), html.escape(str(result.error or result.label))
        return f'<div style="width:12em;overflow-wrap:anywhere">{picture}<div>{name}</div><b>{label}</b>{bars}</div>'


@dataclass(frozen=True, eq=False)
class EchoView:
    amplitude: Floats = field(repr=False)
    axes: dict[str, Array] = field(repr=False)  # the coordinates of the rows, and then of the columns

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["amplitude"], {name: arrays[name] for name in AXES if name in arrays})

    def save(self, path: Target) -> Path:
        encoders = {".npy": lambda: npy_bytes(self.amplitude), ".png": self._repr_png_}
        return save(path, {".npz": lambda: npz_bytes(amplitude=self.amplitude, **self.axes), **encoders})

    def _repr_png_(self) -> bytes:
        rows, columns = (Axis(*AXES[name], values) for name, values in self.axes.items())
        return png_bytes(chart(Plot("", self.amplitude, rows, columns)))


@dataclass(frozen=True, eq=False)
class IsarImage:
    image: Array = field(repr=False)  # complex, Doppler by range
    axes: dict[str, Array] = field(repr=False)  # `range_m` and `cross_range_m`, where they are known
    shown: Shape = field(repr=False)  # the shape of its picture

    def save(self, path: Target) -> Path:
        encoders = {".npy": lambda: npy_bytes(self.image), ".png": self._repr_png_}
        return save(path, {".npz": lambda: npz_bytes(image=self.image, **self.axes), **encoders})

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Array:
        return np.array(self.image, dtype, copy=copy)

    def _repr_png_(self) -> bytes:
        return Picture(self.image, "", self.shown).png()


class Mask:
    def __init__(self, labels: Labels, parts: Parts, source: Sendable, options: Mapping[str, str]) -> None:
        self.labels = labels  # 0 for background, 1 for body and 2 for solar panel
        self.parts = parts  # as in JSON: the pieces, their confidence, and how the file was read
        self._source, self._options = source, isar.SegmentOptions.parse(options)

    def save(self, path: Target) -> Path:
        encoders = {".png": lambda: mask_png(self.labels), ".npy": lambda: npy_bytes(self.labels)}
        return save(path, {**encoders, ".json": lambda: self.parts.model_dump_json(indent=2)})

    def __repr__(self) -> str:
        doubt = ", of a target unlike the training data" if self.parts.familiar is False else ""
        return f"Mask({self.parts.height} x {self.parts.width} pixels: {self.parts.areas}{doubt})"

    def _repr_png_(self) -> bytes:
        return self._options.picture(self._source).overlay_png(self.labels)
