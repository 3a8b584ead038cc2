"""Each model and route through each interface, with floor and baseline: `python -m benchmarks.interfaces DATA`.

A further argument keeps only the rows whose name holds it.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
from PIL import Image

from benchmarks import inputs
from benchmarks.baselines.full_generator import FullGenerator
from benchmarks.baselines.unet import export_unet
from benchmarks.timing import Post, as_form, milliseconds, print_header, print_row, seconds
from feedhorn.bundles.catalog import Catalog
from feedhorn.client import Client
from feedhorn.core.arrays import Array, Floats
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.writers.encoding import png_bytes
from feedhorn.io.writers.masks import grey
from feedhorn.runtime.engine import Engine, Model, open_engine
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks
from feedhorn_training.common.export import export_onnx
from harness.bodies import npy, npz, zipped
from harness.servers import FEEDHORN, Server, feedhorn, running

CALLS = {
    "polsar/classify": "classify_scene",
    "polsar/decompose": "decompose",
    "polsar/fit": "fit",
    "chips/classify": "classify_chips",
    "echoes/classify": "classify_echoes",
    "echoes/view": "view_echo",
    "isar/segment": "segment",
    "isar/image": "form_image",
}


@dataclass(frozen=True)
class Case:
    name: str
    route: str
    body: bytes
    options: dict[str, str] = field(default_factory=dict)
    tensors: dict[str, Array] | None = None  # the same input for the protocol
    has_baseline: bool = False
    labels: bytes | None = None


def cases(data: Path) -> Iterator[Case]:
    def models(task: str, usual: Case) -> Iterator[Case]:
        for name, bundle in Catalog().bundles.items():
            if bundle.manifest.task == task:
                yield replace(usual, name=f"`{name}`, {usual.name}", options={"model": name})

    t3, msr = inputs.scene(data, "san_francisco"), {"model": "msr-unet-san-francisco"}
    flevoland = zipped(inputs.folder_of(inputs.scene(data)))
    yield Case(
        "`msr-unet-flevoland`, Flevoland's zip",
        "polsar/classify",
        flevoland,
        {"model": "msr-unet-flevoland"},
        None,
        True,
    )
    yield from models("polsar", Case("0.9 Mpx", "polsar/classify", npy(t3), {}, {"t3": t3}, True))
    for size, other in {"0.07 Mpx": t3[:, :256, :256], "3.7 Mpx": inputs.copies(t3, 2, 2)}.items():
        yield Case(f"`{msr['model']}`, {size}", "polsar/classify", npy(other), msr, {"t3": other}, True)
    for size, other in {"0.9 Mpx": t3, "3.7 Mpx": inputs.copies(t3, 2, 2)}.items():
        yield Case(f"decompose, {size}", "polsar/decompose", npy(other))
    labels = (data / "polsar/san_francisco/spatial_train.png").read_bytes()
    yield Case("fit, 0.9 Mpx", "polsar/fit", npy(t3), {"name": "fitted", "overwrite": "true"}, labels=labels)

    files, robust = inputs.chip_files(data)[:500], {"model": "mstar-robust"}
    yield from models(
        "chips", Case("a JPEG", "chips/classify", files[0].read_bytes(), {}, {"chips": inputs.chips(data, 1)}, True)
    )
    many = zipped({f"{index}.jpg": path.read_bytes() for index, path in enumerate(files)})
    yield Case("`mstar-robust`, a zip of 500", "chips/classify", many, robust, {"chips": inputs.chips(data, 500)})

    for size, pulses in {"0.5 s": 101, "50 s": 10_001}.items():
        echo = inputs.echo(pulses)
        pairs = {name: np.ascontiguousarray(part)[None, ..., None].view(np.float32) for name, part in echo.items()}
        yield from models("echoes", Case(size, "echoes/classify", npz(False, **echo), {}, pairs, True))
        yield Case(f"view, {size}", "echoes/view", npz(False, **echo), {"format": "npz"})

    for side in (256, 1024):
        image, _ = inputs.satellite(side)
        body = png_bytes(Image.fromarray(grey(image)))
        yield from models("isar", Case(f"a PNG of {side}", "isar/segment", body, {}, {"images": image[None]}, True))
    _, samples = inputs.satellite()
    for matrix in (samples, np.pad(samples, [(0, 512 - size) for size in samples.shape], "wrap")):
        yield Case("image, {} x {}".format(*matrix.shape), "isar/image", npy(matrix))


def network_alone(case: Case, engine: Engine) -> Callable[[], object] | None:
    """Repeats the calls that the case makes of its network, on all cores."""
    name, calls = case.options.get("model"), list[Floats]()
    if not name or not (bundle := engine.catalog.get(name)).manifest.sha256:
        return None
    network, spy = engine.load(bundle).network, replace(bundle)

    def recording(batch: Floats) -> Floats:
        calls.append(batch.copy())
        return network(batch)

    spy.loaded[engine.device] = Model(spy, recording)
    predict = all_tasks()[bundle.manifest.task].predict
    with engine.workspace() as workspace:
        file = BufferFile("input", [case.body]).within(workspace)
        predict.run([file], predict.options.parse(case.options), engine.pinned(spy), workspace)
    return partial(network, calls[0]) if len(calls) == 1 else partial(engine.threads.map, network, calls)


def by_protocol(case: Case, server: Server) -> Post | None:
    if not case.tensors:
        return None
    described = [
        {"name": name, "shape": array.shape, "datatype": "FP32", "parameters": {"binary_data_size": array.nbytes}}
        for name, array in case.tensors.items()
    ]
    header = json.dumps({"inputs": described, "parameters": {"binary_data_output": True}}).encode()
    body = b"".join([header, *(array.tobytes() for array in case.tensors.values())])
    route = f"/v2/models/{case.options['model']}/infer"
    return Post(server.port, route, body, {"inference-header-content-length": str(len(header))})


def by_client(case: Case, client: Client, path: Path) -> Callable[[], object]:
    options = {name: value for name, value in case.options.items() if name != "format"}
    return partial(getattr(client, CALLS[case.route]), path, *filter(None, [case.labels]), **options)


def start_baselines(folder: Path, stack: ExitStack) -> dict[str, tuple[Server, str]]:
    (folder / "unet.onnx").write_bytes(export_unet()[0])
    (folder / "generator.onnx").write_bytes(export_onnx(FullGenerator(), np.zeros((1, 3, 256, 256), np.float32), {}))
    commands: dict[str, tuple[Any, ...]] = {
        "polsar": ("/classify", "baselines.polsar", folder / "unet.onnx"),
        "chips": ("/predict", "chip_peers.plain", 1),
        "echoes": ("/classify", "baselines.echoes"),
        "isar": ("/segment", "baselines.isar", folder / "generator.onnx"),
        "sink": ("/", "baselines.sink"),
    }
    return {
        task: (
            stack.enter_context(
                running([sys.executable, "-m", f"benchmarks.{module}", *map(str, rest)], folder / "log")
            ),
            route,
        )
        for task, (route, module, *rest) in commands.items()
    }


def main(data: Path, wanted: str = "") -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        others, server = start_baselines(folder, stack), stack.enter_context(feedhorn(folder))
        clients = [
            stack.enter_context(made)
            for made in (Client(server.url, progress=False), Client(data_dir=folder, progress=False))
        ]
        engine = stack.enter_context(open_engine(Settings(data_dir=folder, device="cpu")))
        print_header(
            "In ms",
            "Floor",
            "HTTP",
            "Times the floor",
            "Protocol",
            "Client",
            "In-process",
            "Command",
            "Baseline",
            "Times HTTP",
        )
        for case in (case for case in cases(data) if wanted in case.name):
            task, path = case.route.partition("/")[0], folder / ("input.zip" if "zip" in case.name else "input")
            path.write_bytes(case.body)
            sent: Any = as_form(file=case.body, labels=case.labels) if case.labels else (case.body,)
            plain, plain_route = others[task]
            for_plain: Any = (case.body,) if task == "polsar" else as_form(file=case.body)
            # The baseline is one model, so it stands only beside the task's main ones.
            stands = case.has_baseline and any(word in case.name for word in ("msr", "robust", "fusion", "pix2pix"))
            calls = {
                "network": network_alone(case, engine),
                "bytes": Post(others["sink"][0].port, "/", *sent),
                "http": Post(server.port, f"/v1/{case.route}?{urlencode(case.options)}", *sent),
                "protocol": by_protocol(case, server),
                "client": by_client(case, clients[0], path),
                "here": by_client(case, clients[1], path),
                "baseline": Post(plain.port, plain_route, *for_plain) if stands else None,
            }
            timed = {name: call for name, call in calls.items() if call}
            taken = dict(zip(timed, seconds(*timed.values()), strict=True))
            if "model" in case.options:
                start = time.perf_counter()
                command = [
                    FEEDHORN,
                    "predict",
                    case.options["model"],
                    str(path),
                    f"-o{folder}/",
                    f"--data-dir={folder}",
                ]
                subprocess.run(command, check=True, capture_output=True)
                taken["command"] = time.perf_counter() - start
            floor, http, baseline = taken.get("network", 0) + taken["bytes"], taken["http"], taken.get("baseline")
            rest = milliseconds([taken.get(name) for name in ("protocol", "client", "here", "command", "baseline")])
            print_row(
                case.name,
                *milliseconds([floor, http]),
                f"{http / floor:.1f}",
                *rest,
                f"{baseline / http:.1f}" if baseline else "",
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
