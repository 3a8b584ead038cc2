"""Opens files with GDAL. All readers go through this module, so that its safety settings always apply."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MemoryFile

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)  # usual for radar data


def environment() -> rasterio.Env:
    """Return GDAL's settings: a small cache, and no search for sidecars, which can name other files and URLs."""
    return rasterio.Env(
        GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR",
        GDAL_PAM_ENABLED="NO",
        GDAL_CACHEMAX=2**25,
        GDAL_PNG_WHOLE_IMAGE_OPTIM="NO",  # this optimisation reads a truncated PNG without an error
    )


@contextmanager
def open_raster(path: Path, driver: str, name: str, **options: str) -> Iterator[rasterio.DatasetReader]:
    """Open a file with one driver only. Any GDAL error inside the context is reported as damage to `name`."""
    with _reporting_damage(path.absolute(), name), rasterio.open(path.absolute(), driver=driver, **options) as dataset:
        yield dataset


@contextmanager
def open_content(file: MemoryFile, driver: str) -> Iterator[rasterio.DatasetReader]:
    """Like `open_raster`, for a file in memory."""
    with (
        rasterio.MemoryFile(file.content) as memory,
        _reporting_damage(Path(memory.name), file.name),
        memory.open(driver=driver) as dataset,
    ):
        yield dataset


@contextmanager
def _reporting_damage(path: Path, name: str) -> Iterator[None]:
    try:
        with environment():
            yield
    except (RasterioError, CRSError, UnicodeDecodeError) as error:
        reason = str(error.__cause__ or error).replace(str(path), name).replace(path.name, name)
        raise BadInput(f"{name} is damaged or cut short ({reason}). Export it and send it again.") from error
