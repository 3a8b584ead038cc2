"""The benchmarks' inputs. Flevoland aside, the code was not tuned to them."""

from pathlib import Path

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.polarimetry import ELEMENTS
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import Precession, Signature, noisy

SHAPES = {"flevoland": (750, 1024), "san_francisco": (900, 1024)}


def scene(data: Path, name: str = "flevoland") -> Floats:
    planes = [np.fromfile(data / f"polsar/{name}/T3/T{element}.bin", "<f4") for element in ELEMENTS]
    return np.stack(planes).reshape(9, *SHAPES[name])


def copies(t3: Floats, down: int, across: int) -> Floats:
    """Tile a scene with copies, each rolled differently so that a zip cannot gain from the repeats."""
    return np.block([[np.roll(t3, 71 * (across * row + column), 1) for column in range(across)] for row in range(down)])


def folder_of(t3: Floats) -> dict[str, bytes]:
    config = f"Nrow\n{t3.shape[1]}\n---------\nNcol\n{t3.shape[2]}\n".encode()
    bands = {f"T3/T{name}.bin": plane.tobytes() for name, plane in zip(ELEMENTS, t3, strict=True)}
    return {"T3/config.txt": config, **bands}


def chip_files(data: Path, part: str = "min_max/variants") -> list[Path]:
    return sorted((data / "mstar" / part).glob("*/*"))


def chips(data: Path, count: int) -> Floats:
    return np.stack(
        [np.array(Image.open(path).convert("L"), np.float32)[:128, :128] for path in chip_files(data)[:count]]
    )


def echo(pulses: int, dtype: type = np.complex64) -> dict[str, Array]:
    clean = Signature(CLASSES["round_cone_cylinder"].body, 20, 36).echo(Precession(31, 3.5, 2.5, 0), pulses)
    return {name: part.astype(dtype) for name, part in noisy(clean, 10, np.random.default_rng(7)).parts.items()}


def satellite(side: int = 256) -> tuple[Floats, Array]:
    """Simulate a satellite, and return its image's amplitudes and its echo."""
    from feedhorn_training.isar.simulators.images import simulate
    from feedhorn_training.isar.simulators.satellites import FAMILIES

    rng = np.random.default_rng(7)
    simulated = simulate(FAMILIES["telescope"](rng), "rough", rng)
    amplitude = Image.fromarray(np.abs(simulated.image)).resize((side, side), Image.Resampling.BILINEAR)
    return np.array(amplitude), simulated.echo
