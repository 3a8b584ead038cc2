"""One scattering matrix, written as each sensor's and each program's products hold it."""

from itertools import combinations_with_replacement

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from feedhorn.radar.scenes.polarimetry import plane_views
from harness.products import hdf5

SHAPE = HEIGHT, WIDTH = 37, 52
GRID, UTM = Affine(20, 0, 500_000, 0, -10, 5_800_000), CRS.from_epsg(32631)
_rng = np.random.default_rng(0)
_hh, _hv, _noise, _own = (_rng.normal(size=(4, *SHAPE, 2)).astype("f4").view("c8")[..., 0]).astype("c16")
CHANNELS = {"HH": _hh, "HV": 0.3 * _hv + 0.1j * _hh, "VH": 0.3 * _hv + 0.1 * _noise, "VV": (0.6 + 0.3j) * _hh + _own}
CHANNELS = {name: values.astype("c8") for name, values in CHANNELS.items()}
SYMMETRIC = {"HH": CHANNELS["HH"], "HV": (CHANNELS["HV"] + CHANNELS["VH"]) / 2, "VV": CHANNELS["VV"]}
_pauli = np.stack([SYMMETRIC["HH"] + SYMMETRIC["VV"], SYMMETRIC["HH"] - SYMMETRIC["VV"], 2 * SYMMETRIC["HV"]], -1)
MATRICES = _pauli[..., :, None] * _pauli[..., None, :].conj() / 2
T3 = np.array(plane_views(MATRICES), np.float32)
TERMS = {f"T{i + 1}{j + 1}": MATRICES[..., i, j] for i, j in combinations_with_replacement(range(3), 2)}
TERMS = {name: values.real if name[1] == name[2] else values for name, values in TERMS.items()}


def products(channels):
    pairs = combinations_with_replacement(channels, 2)
    return {a + b: abs(channels[a]) ** 2 if a == b else channels[a] * channels[b].conj() for a, b in pairs}


def polsarpro_s2():
    files = {f"s{term}.bin": values.tobytes() for term, values in zip((11, 12, 21, 22), CHANNELS.values(), strict=True)}
    return files | {"config.txt": f"Nrow\n{HEIGHT}\n---------\nNcol\n{WIDTH}\n".encode()}


DIMAP_GRID = (
    f"<Coordinate_Reference_System><WKT>\n  {UTM.to_wkt()}\n</WKT></Coordinate_Reference_System><Geoposition>"
    "<IMAGE_TO_MODEL_TRANSFORM>20.0,0.0,0.0,-10.0,500000.0,5800000.0</IMAGE_TO_MODEL_TRANSFORM></Geoposition>"
)


def uavsar(product):
    fields = {"set_rows": HEIGHT, "set_cols": WIDTH, "row_addr": 50, "col_addr": -98, "row_mult": -0.1, "col_mult": 0.2}
    lines = [f"{product}_pwr.{key}   (deg)  = {value}   ; a comment = 1" for key, value in fields.items()]
    files = {f"site_L090{name}_CX_01.{product}": values.tobytes() for name, values in products(SYMMETRIC).items()}
    return {**files, "site_L090_CX_01.ann": "\r\n".join(["; Parameter file", *files, *lines]).encode()}


def rslc():
    """Its first pixel's centre is at 10 east, 50 north at height 0, and each pixel adds 0.001 degrees."""
    rows, columns, heights = np.array([-5.0, 20, 45]), np.array([-10.0, 25, 60]), np.array([-500.0, 0, 500])
    z, y, x = np.meshgrid(heights, rows, columns, indexing="ij")
    cube = {
        "coordinateX": 10 + x / 1000 + z / 1e4,
        "coordinateY": 50 + y / 1000,
        "heightAboveEllipsoid": heights,
        "zeroDopplerTime": 100 + rows / 2,
        "slantRange": 8e5 + 7 * columns,
        "epsg": 4326,
    }
    datasets = {
        **{f"swaths/frequencyA/{name}": values for name, values in CHANNELS.items()},
        **{f"metadata/geolocationGrid/{name}": values for name, values in cube.items()},
        "swaths/frequencyB/HH": CHANNELS["HH"][:, :5],
        "swaths/frequencyA/slantRange": 8e5 + 7 * np.arange(WIDTH),
        "swaths/zeroDopplerTime": 100 + np.arange(HEIGHT) / 2,
    }
    return hdf5({f"science/LSAR/RSLC/{name}": values for name, values in datasets.items()})
