"""A job on disk. Stored jobs must open in every later release: add, never rename."""

import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, JsonValue

from feedhorn import errors
from feedhorn.core.durable import publish
from feedhorn.core.tiles import Tiler
from feedhorn.io.sources.files import STORED_SCENE
from feedhorn.settings import Settings


class Input(BaseModel):
    name: str
    part: str
    path: str  # relative to the job's folder, or absolute for a file in the operator's folders
    size: int
    modified: int | None = None  # the modification time of an operator's file, in nanoseconds
    url: str | None = None  # a remote object's URL without its query; the file at `path` holds the full URL
    tag: str | None = None  # the remote object's version, such as its ETag


class JobSpec(BaseModel):
    """Everything that determines a job's result, so that any worker computes the same one."""

    format_version: Literal[1] = 1
    task: str
    verb: str
    options: dict[str, JsonValue]
    inputs: list[Input]
    tiler: Tiler
    block_pixels: int
    request_id: str | None
    fingerprint: str | None  # a hash of the request, if it had an idempotency key
    caller: str | None = None  # the owner of a model that the job fits

    @property
    def uploaded_bytes(self) -> int:
        uploads = (entry for entry in self.inputs if entry.modified is None and not entry.url)
        return sum(entry.size for entry in uploads if entry.part != STORED_SCENE)

    def repeats(self, other: Self) -> bool:
        """Return whether both specs come from the same request. File names count, since they name bands and dates."""
        names = [[entry.name for entry in spec.inputs] for spec in (self, other)]
        return self.fingerprint == other.fingerprint and names[0] == names[1]


class Sweep(BaseModel):
    """The blocks of one stage that a job must compute next, and its progress in percent before and after them."""

    name: str
    blocks: int
    progress: tuple[int, int]


class Outcome(BaseModel):
    """What a step returns: a sweep to run next, an error, or the result's format. A finished block sets none."""

    sweep: Sweep | None = None
    error: str | None = None
    kind: str | None = None  # the name of the error's class in `feedhorn.errors`
    format: str | None = None
    headers: dict[str, str] = {}

    @classmethod
    def of(cls, error: errors.FeedhornError) -> Self:
        return cls(error=str(error), kind=type(error).__name__)

    def raise_error(self) -> None:
        if self.error:
            raise getattr(errors, str(self.kind), errors.JobFailed)(self.error)


@dataclass(frozen=True)
class JobFolder:
    directory: Path

    @classmethod
    def of(cls, settings: Settings, job_id: str) -> Self:
        return cls(settings.data_dir / "jobs" / job_id)

    @property
    def spec_file(self) -> Path:
        return self.directory / "order.json"

    @property
    def work(self) -> Path:
        """The folder of the input, the model, decoded arrays and blocks. It is deleted when the job ends."""
        return self.directory / "work"

    @property
    def result(self) -> Path:
        return self.directory / "result"

    def spec(self) -> JobSpec:
        return JobSpec.model_validate_json(self.spec_file.read_bytes())

    def block(self, sweep: str, index: int) -> Path:
        return self.work / f"{sweep}-{index}.npz"

    def announce(self, sweep: Sweep, staged: Path) -> None:
        staged.write_text(sweep.model_dump_json(), "utf-8")
        publish(staged, self.work / "sweep.json")

    def progress(self) -> int | None:
        """Return the progress in percent, or None before the first sweep and after the job has ended."""
        with suppress(FileNotFoundError):
            sweep = Sweep.model_validate_json((self.work / "sweep.json").read_bytes())
            (start, end), done = sweep.progress, len(list(self.work.glob(f"{sweep.name}-*")))
            return start + (end - start) * done // sweep.blocks
        return None

    def is_dismissed(self) -> bool:
        return (self.directory / "dismissed").exists()

    def dismiss(self) -> None:
        (self.directory / "dismissed").touch()
        self.tidy()
        self.result.unlink(missing_ok=True)

    def tidy(self) -> None:
        """Delete the work folder. It is renamed first, so that a step that is still running cannot add to it."""
        with suppress(FileNotFoundError):
            self.work.rename(self.directory / f"{uuid.uuid4().hex}.spent")
        for spent in self.directory.glob("*.spent"):
            shutil.rmtree(spent, ignore_errors=True)
