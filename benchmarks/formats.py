"""Each input format against npy, over HTTP: `python -m benchmarks.formats DATA`."""

import io
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image
from rasterio import Affine

from benchmarks import inputs
from benchmarks.timing import Post, milliseconds, print_header, print_row, seconds
from feedhorn.core.arrays import Array, Floats
from feedhorn.io.writers.masks import grey
from feedhorn.radar.scenes.polarimetry import ELEMENTS, to_matrices
from harness.bodies import geotiff, mat, npy, npz, zipped
from harness.products import dimap, gcov, mat_73, phoenix
from harness.servers import Server, feedhorn

GRID = Affine.scale(10, -10)


def scene_forms(t3: Floats) -> dict[str, bytes]:
    planes, matrices = dict(zip((f"T{name}" for name in ELEMENTS), t3, strict=True)), to_matrices(t3).astype("c8")
    terms = {f"T{i + 1}{j + 1}": matrices[..., i, j] for i in range(3) for j in range(i, 3)}
    terms = {name: np.ascontiguousarray(term.real if name[1] == name[2] else term) for name, term in terms.items()}
    covariances = dict(zip(("HHHH", "HHHV", "HHVV", "HVHV", "HVVV", "VVVV"), terms.values(), strict=True))
    covariances |= {
        name: covariances[name] * np.float32(share) for name, share in (("HVHV", 0.5), ("HHHV", 0.7), ("HVVV", 0.7))
    }
    tiffs = {f"{name}.tif": geotiff(plane[None], transform=GRID) for name, plane in planes.items()}
    return {
        "npy": npy(t3),
        "npy, bands last": npy(np.ascontiguousarray(np.moveaxis(t3, 0, -1))),
        "npy, matrices": npy(matrices),
        "PolSARpro": zipped(inputs.folder_of(t3), zipfile.ZIP_STORED),
        "PolSARpro, deflated": zipped(inputs.folder_of(t3)),
        "GeoTIFF": geotiff(t3, transform=GRID),
        "GeoTIFF, deflated": geotiff(t3, transform=GRID, tiled=True, compress="deflate"),
        "a GeoTIFF for each band": zipped(tiffs, zipfile.ZIP_STORED),
        "DIMAP": zipped(dimap(planes), zipfile.ZIP_STORED),
        "mat": mat(False, **terms),
        "mat, matrices": mat(False, T=matrices),
        "mat, deflated": mat(True, **terms),
        "mat 7.3": mat_73(**terms),
        "NISAR GCOV, deflated": gcov(covariances),
    }


def picture_forms(amplitude: Floats, levels: Array) -> dict[str, bytes]:
    def saved(array: Array, kind: str) -> bytes:
        Image.fromarray(array).save(buffer := io.BytesIO(), kind)
        return buffer.getvalue()

    return {
        "npy": npy(amplitude),
        "JPEG": saved(levels, "JPEG"),
        "PNG": saved(levels, "PNG"),
        "TIFF": saved(amplitude, "TIFF"),
        "mat": mat(False, image=amplitude),
        "mat, deflated": mat(image=amplitude),
        "mat 7.3": mat_73(image=amplitude),
    }


def echo_forms(echo: Mapping[str, Array]) -> dict[str, bytes]:
    return {
        "npz": npz(False, **echo),
        "npz, deflated": npz(True, **echo),
        "mat": mat(False, **echo),
        "mat, deflated": mat(True, **echo),
        "mat 7.3": mat_73(**echo),
    }


def compare(server: Server, title: str, route: str, *sizes: Mapping[str, bytes]) -> None:
    """Time each form of an input against the first form. Each of `sizes` holds the same forms."""
    columns = [seconds(*(Post(server.port, route, body) for body in forms.values())) for forms in sizes]
    for index, form in enumerate(sizes[0]):
        cells = [f"{milliseconds([times[index]])[0]} ({times[index] / times[0]:.1f})" for times in columns]
        print_row(f"{title}: {form}", *cells)


def main(data: Path) -> None:
    t3, [chip] = inputs.scene(data, "san_francisco"), inputs.chips(data, 1)
    with tempfile.TemporaryDirectory() as folder, feedhorn(Path(folder)) as server:
        print_header("In ms (times the first)", "Usual", "Large")
        scenes = map(scene_forms, (t3, inputs.copies(t3, 2, 2)))
        compare(server, "Scene", "/v1/polsar/classify?model=msr-unet-san-francisco", *scenes)
        padded = (chip, np.pad(chip, 448, "reflect"))
        forms = [picture_forms(one, one.astype(np.uint8)) | {"Phoenix": phoenix(one)} for one in padded]
        compare(server, "Chip", "/v1/chips/classify", *forms)
        compare(server, "Echo", "/v1/echoes/classify", *(echo_forms(inputs.echo(pulses)) for pulses in (101, 10_001)))
        images = (inputs.satellite(side)[0] for side in (256, 1024))
        compare(server, "ISAR", "/v1/isar/segment", *(picture_forms(image, grey(image)) for image in images))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
