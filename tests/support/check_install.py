"""Checks the bare install in WORK/venv: `python -m tests.check_install WORK`. Run by .ci/check-install."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import urlencode

from feedhorn.bundles.catalog import Catalog
from harness.servers import running
from tests.support.samples import check_sample_reply, sample_options

IMPORT_EVERYTHING = """
import importlib, importlib.util, pkgutil, sys, feedhorn
assert feedhorn.__file__.startswith(sys.prefix), feedhorn.__file__
assert importlib.util.find_spec("torch") is None
for module in pkgutil.walk_packages(feedhorn.__path__, "feedhorn."):
    importlib.import_module(module.name)
"""


def main(work):
    os.chdir(work)
    tools = work / "venv/bin"
    subprocess.run([tools / "python", "-c", IMPORT_EVERYTHING], check=True)
    training = subprocess.run([tools / "feedhorn-train", "msr-unet"], capture_output=True, text=True)
    assert "[train]" in training.stderr, training.stderr
    subprocess.run([tools / "feedhorn-train", "simulate-echoes", "--count=1", f"--out={mkdtemp(dir=work)}"], check=True)

    bundles = Catalog().bundles
    with running([str(tools / "feedhorn"), "serve", "--data-dir", "data", "--port"], work / "server.log") as server:
        assert json.loads(server.request("GET", "/readyz"))["models"] == list(bundles)
        for name, bundle in bundles.items():
            route = json.loads(server.request("GET", f"/v1/models/{name}"))["route"]
            sample = server.request("GET", f"/v1/models/{name}/sample")
            check_sample_reply(bundle, server.request("POST", f"{route}?{urlencode(sample_options(bundle))}", sample))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
