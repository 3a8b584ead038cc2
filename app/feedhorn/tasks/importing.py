"""Adds a bundle from elsewhere to the fitted models, once a helper process has checked it and run it."""

import re
import resource
import warnings
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from feedhorn.bundles import archive
from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import FILE_NAME
from feedhorn.core.helper_process import Crashed, HelperProcess, Hung
from feedhorn.core.workspace import Workspace
from feedhorn.errors import DISK_FULL, BadBundle, BadInput, DiskFull, TooLarge, UnsupportedFormat
from feedhorn.io.sources.files import File, LocalFile, kind_of
from feedhorn.runtime.engine import Engine, open_engine
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from feedhorn.tasks.base import ModelDescription, Options
from feedhorn.tasks.trial import run_sample

MAX_MEMORY_BYTES, MAX_SECONDS = 2**32, 120
MAX_SAMPLE_PIXELS = 2**22
SAMPLE_KINDS = ("npy", "zip", "PNG")
ADVICE = "Send the zip that `feedhorn export` or GET /v1/models/NAME/bundle gives."


class ImportOptions(Options):
    overwrite: bool = Field(False, description="Replace a fitted or imported model of that name.")


def check_name(name: str, overwrite: bool, engine: Engine) -> None:
    if not re.fullmatch(FILE_NAME, name):
        raise BadInput(
            f"The name {name!r} must be up to 100 letters, digits, '.', '_' and '-', and start with a letter or digit."
        )
    engine.catalog.store_for(name).check_room(name, overwrite)


def import_bundle(file: File, name: str, overwrite: bool, engine: Engine, workspace: Workspace) -> ModelDescription:
    """Serve the zipped bundle as `name`. A refusal leaves a model of that name as it was."""
    check_name(name, overwrite, engine)
    archive.check_size(file.name, file.size)
    if kind_of(file) != "zip":
        raise UnsupportedFormat(f"The bundle is not a zip. {ADVICE}")
    directory = workspace.new_path() / name
    directory.mkdir(parents=True)
    settings = Settings.load(
        data_dir=workspace.new_path(),
        device="cpu",
        threads=1,
        max_pixels=MAX_SAMPLE_PIXELS,
        max_unpacked_bytes=archive.MAX_BYTES,
        min_free_bytes=workspace.min_free_bytes,
    ).model_copy(update={"models": None})
    helper = HelperProcess(MAX_SECONDS, MAX_SECONDS)  # a new process, in which no other bundle has run
    try:
        helper.call(_unpack_and_try, file.fetch(), directory, settings)
    except (BadBundle, Crashed, Hung) as error:
        reason = str(error) if isinstance(error, BadBundle) else f"Its trial failed: {error}."
        raise BadInput(f"The bundle is refused. {reason.replace(str(directory), name)} {ADVICE}") from None
    finally:
        helper.end()
    workspace.threads.check()
    bundle = Bundle.open(directory)
    engine.catalog.store_for(name).add(bundle, overwrite)
    return task_of(bundle).describe(bundle, engine.catalog)


def _unpack_and_try(path: Path, directory: Path, settings: Settings) -> None:
    """Unpack the bundle and run it on its sample, in the helper process.

    Every failure becomes a `BadBundle`, except those of size and disk space.
    """
    from feedhorn.bundles.network_check import check_network  # onnx is slow to import, and a server does not need it

    with suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    warnings.simplefilter("ignore")
    try:
        bundle = archive.unpack(path, directory)
        if bundle.manifest.sha256:
            check_network(bundle.weights())
        if kind_of(LocalFile(bundle.sample.name, bundle.sample)) not in SAMPLE_KINDS:
            raise BadBundle("Its sample is not a .npy, a .npz or a PNG.")
        with open_engine(settings) as engine, engine.workspace() as workspace:
            run_sample(engine, bundle, workspace)
    except BadBundle, DiskFull, TooLarge:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise DiskFull from None
        reason = str(error)[:500].rstrip(".") or type(error).__name__
        raise BadBundle(f"It is damaged, or fails on its sample: {reason}.") from None
