"""A simulated scene, and the ways that users save one."""

import io

import numpy as np
import tifffile

from feedhorn.bundles.catalog import Catalog
from feedhorn.radar.scenes.polarimetry import ELEMENTS, plane_views, to_matrices
from feedhorn.scenes.scene import array_scene

MODEL = "msr-unet-flevoland"
BUNDLE = Catalog().get(MODEL)
SAMPLE = np.load(BUNDLE.sample)
T3 = SAMPLE[:, 5:106, 2:].copy()  # neither square nor a multiple of the network's stride
HEIGHT, WIDTH = T3.shape[1:]
NAMES = [f"T{element}" for element in ELEMENTS]
PAULI = np.array([[1, 0, 1], [1, 0, -1], [0, np.sqrt(2), 0]]) / np.sqrt(2)
PLACEHOLDER = "map info = {UTM,1,1,0.0,0.0,1.0,1.0,30,North}"


def sized(height, width):
    return np.tile(T3, (1, -(-height // HEIGHT), -(-width // WIDTH)))[:, :height, :width].copy()


def in_memory(t3):
    return array_scene(t3)


def planes_of(scene):
    return scene.read((slice(0, scene.shape[0]), slice(0, scene.shape[1])))


def covariance(t3):
    return np.array(plane_views(PAULI.T @ to_matrices(t3) @ PAULI), np.float32)


def load(content):
    return np.load(io.BytesIO(content))


def folder(planes=T3, letter="T", dtype="<f4", header="{}.bin.hdr", config=True, extra=PLACEHOLDER, offset=0):
    """A PolSARpro folder, as a dict of names and bytes."""
    _, height, width = planes.shape
    text = (
        f"ENVI\ndescription = {{\nPolSARpro File Imported to ENVI}}\nsamples = {width}\nlines   = {height}\n"
        f"bands   = 1\nheader offset = {offset}\ndata type = {5 if dtype[2] == '8' else 4}\ninterleave = bsq\n"
        f"byte order = {int(dtype[0] == '>')}\n{extra}\n"
    )
    files = {}
    for element, plane in zip(ELEMENTS, planes, strict=True):
        files[f"{letter}{element}.bin"] = bytes(offset) + plane.astype(dtype).tobytes()
        if header:
            files[header.format(letter + element)] = text.replace("\n", "\r\n").encode()
    if config:
        files["config.txt"] = f"Nrow\r\n{height}\r\n---------\r\nNcol\r\n{width}\r\n---------\r\n".encode()
    return files


def under(prefix, files):
    return {prefix + name: content for name, content in files.items()}


def files_of(folder):
    return under(f"{folder.name}/", {path.name: path.read_bytes() for path in folder.iterdir()})


def without(files, *starts):
    return {name: content for name, content in files.items() if not name.startswith(starts)}


def snap_geotiff(bands, names):
    """Laid out as SNAP does: big-endian, with the names, and a virtual band's, in a DIMAP document."""
    entries = [f"<BAND_NAME>{name}</BAND_NAME>" for name in names]
    entries.insert(2, "<BAND_NAME>Span</BAND_NAME><VIRTUAL_BAND>true</VIRTUAL_BAND>")
    dimap = "".join(f"<Spectral_Band_Info>\n{entry}\n</Spectral_Band_Info>" for entry in entries)
    buffer, tags = io.BytesIO(), [(65000, "s", 0, f"<Dimap_Document>{dimap}</Dimap_Document>")]
    layout = {"bigtiff": True, "byteorder": ">", "photometric": "minisblack", "planarconfig": "separate"}
    tifffile.imwrite(buffer, bands, extratags=tags, **layout)
    return buffer.getvalue()
