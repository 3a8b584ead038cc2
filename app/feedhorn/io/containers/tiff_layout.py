"""Where a remote TIFF keeps its header and each of its blocks."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, Self

from tifffile import FILETYPE, PLANARCONFIG, TiffFile

from feedhorn.core.tiles import Shape, Window
from feedhorn.errors import TooLarge
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.sources.remote import FIRST_BYTES, RemoteFile

PAGE_BYTES = FIRST_BYTES
MAX_HEADER_BYTES = 2**26
MAX_IMAGES = 256  # counting overviews and masks


@dataclass(frozen=True)
class BlockIndex:
    """The tiles or strips of one image in a TIFF."""

    shape: Shape
    block: Shape
    bands: int
    is_planar: bool
    offsets: Sequence[int]
    sizes: Sequence[int]

    @classmethod
    def of(cls, image: Any) -> Self:
        shape = image.imagelength, image.imagewidth
        block = (image.tilelength, image.tilewidth) if image.is_tiled else (min(image.rowsperstrip, shape[0]), shape[1])
        bands, is_planar = image.samplesperpixel, image.planarconfig == PLANARCONFIG.SEPARATE
        index = cls(shape, block, bands, is_planar, tuple(map(int, image.dataoffsets)), image.databytecounts)
        if min(len(index.offsets), len(index.sizes)) < math.prod(index.grid) * (bands if is_planar else 1):
            raise ValueError("it lists too few blocks")
        plain_bytes = math.prod(block) * (1 if is_planar else bands) * math.ceil(image.bitspersample / 8)
        if min(*index.offsets, *index.sizes) < 0 or max(index.sizes) > 2 * plain_bytes + PAGE_BYTES:
            raise ValueError("a block has an impossible size")
        return index

    @property
    def grid(self) -> Shape:
        return math.ceil(self.shape[0] / self.block[0]), math.ceil(self.shape[1] / self.block[1])

    def spans(self, window: Window, bands: Iterable[int]) -> Iterator[range]:
        """Yield the byte ranges of the blocks that hold `bands` within `window`."""
        rows, columns = (
            range(axis.start // n, math.ceil(axis.stop / n)) for axis, n in zip(window, self.block, strict=True)
        )
        height, width = self.grid
        for band, row, column in product(bands if self.is_planar else [0], rows, columns):
            number = (band * height + row) * width + column
            yield range(self.offsets[number], self.offsets[number] + self.sizes[number])


@dataclass(frozen=True)
class Layout:
    header: dict[int, bytes]  # by offset, the pages of the file that hold its directories and tag values
    image: BlockIndex
    masks: list[BlockIndex]

    @classmethod
    def of(cls, file: RemoteFile) -> Self:
        reader = _HeaderReader(file)
        with reporting_damage(file.name), TiffFile(reader, name="TIFF") as tiff:  # type: ignore[arg-type]
            images: list[Any] = list(islice(tiff.pages, MAX_IMAGES + 1))
            images += islice(images[0].pages or (), MAX_IMAGES)
            if len(images) > MAX_IMAGES:
                raise TooLarge(f"{file.name} holds more than {MAX_IMAGES} images. Save the scene alone.")
            for image in images:
                for tag in image.aspage().tags:
                    reader.load(tag.valueoffset, tag.valueoffset + tag.valuebytecount)
            first = BlockIndex.of(images[0])
            masks = [BlockIndex.of(image) for image in images[1:] if image.subfiletype & FILETYPE.MASK]
        return cls(reader.pages, first, [mask for mask in masks if mask.shape == first.shape])


class _HeaderReader(io.RawIOBase):
    """A file object that fetches whole pages, and keeps them."""

    def __init__(self, file: RemoteFile) -> None:
        self._file, self._position = file, 0
        self.pages = {0: file.first_bytes}

    def load(self, start: int, stop: int) -> list[bytes]:
        """Fetch and return the pages that hold the bytes from `start` to `stop`."""
        whole = range(self._file.size)
        offsets = range(start - start % PAGE_BYTES, min(stop, whole.stop), PAGE_BYTES)
        if (len(self.pages) + len(offsets)) * PAGE_BYTES > MAX_HEADER_BYTES:
            raise TooLarge(f"The header of {self._file.name} is too large to read by range. Upload the file.")
        missing = (whole[offset : offset + PAGE_BYTES] for offset in offsets if offset not in self.pages)
        self.pages |= {span.start: bytes(piece.content()) for span, piece in self._file.request(missing).items()}
        return [self.pages[offset] for offset in offsets]

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        content = self.read(len(target))
        target[: len(content)] = content
        return len(content)

    def read(self, size: int = -1) -> bytes:
        start, stop = self._position, self._file.size if size < 0 else self._position + size
        content = b"".join(self.load(start, stop))[start % PAGE_BYTES :][: max(stop - start, 0)]
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def seekable(self) -> bool:
        return True
