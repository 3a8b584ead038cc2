"""The models that the service itself has fitted. All processes that share the data folder see each change at once."""

import logging
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from feedhorn.bundles.bundle import MANIFEST, Bundle, Snapshot
from feedhorn.bundles.manifest import FILE_NAME
from feedhorn.bundles.writing import REPLACED, STAGING, Destination
from feedhorn.core.caller import caller
from feedhorn.errors import BadBundle, Conflict, Forbidden

MAX_MODELS = 1000
# Records the `caller` who made the model. A manifest cannot name a dotfile, so exports never include it.
MAKER = ".maker"

logger = logging.getLogger(__name__)


class FittedModels:
    """The folder of fitted models. Anyone may use one, but only the API key that made it may replace or delete it."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lock = FileLock(directory / ".lock")
        self._opened: dict[str, tuple[tuple[int, int], Bundle]] = {}

    def all(self) -> dict[str, Bundle]:
        names = sorted({path.name.removeprefix(REPLACED) for path in self._directory.glob("*")})
        return {name: bundle for name in names if (bundle := self.get(name))}

    def get(self, name: str) -> Bundle | None:
        if not (re.fullmatch(FILE_NAME, name) and self._directory.exists()):
            return None
        stamp, known = self._stamp(name), self._opened.get(name)
        if known and known[0] == stamp:
            return known[1]
        with self._lock:
            self._opened.pop(name, None)
            try:
                Destination(self._directory, name).settle()
                if stamp := self._stamp(name):
                    bundle = Snapshot.open(self._directory / name)
                    self._opened[name] = stamp, bundle
                    return bundle
            except (BadBundle, OSError) as error:
                logger.error("The model %s is left out. %s", name, error)
            return None

    def check_room(self, name: str, overwrite: bool) -> None:
        if self.get(name) or self._stamp(name):
            if not overwrite:
                raise Conflict(f"The model {name} exists. Choose another name, or give overwrite=true.")
            self._check_maker(name)
        elif len(list(self._directory.glob("[!.]*"))) >= MAX_MODELS:
            raise Conflict(f"There are {MAX_MODELS:,} fitted models, which is the limit. Delete one.")

    def add(self, bundle: Bundle, overwrite: bool) -> None:
        with self._lock:
            if (present := self.get(bundle.name)) and present.manifest == bundle.manifest:
                self._check_maker(bundle.name)
                return  # a job that was interrupted just after adding it is running again
            self.check_room(bundle.name, overwrite)
            for abandoned in self._directory.glob(f"{STAGING}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with Destination(self._directory, bundle.name, overwrite).staging() as staged:
                shutil.copytree(bundle.directory, staged, dirs_exist_ok=True)
                if maker := caller.get():
                    (staged / MAKER).write_text(maker, "ascii")

    def remove(self, name: str) -> bool:
        """Delete a model, and return whether it existed."""
        if not (re.fullmatch(FILE_NAME, name) and self._directory.exists()):
            return False
        with self._lock, tempfile.TemporaryDirectory(prefix=STAGING, dir=self._directory) as trash:
            Destination(self._directory, name).settle()
            if not self._stamp(name):
                return False
            self._check_maker(name)
            (self._directory / name).rename(Path(trash, name))
            return True

    def may_change(self, name: str) -> bool:
        """Return whether the caller may replace or delete the model."""
        with suppress(FileNotFoundError):
            return caller.get() in (None, (self._directory / name / MAKER).read_text("ascii"))
        return True

    def _check_maker(self, name: str) -> None:
        if not self.may_change(name):
            raise Forbidden(f"The model {name} was made with another key, and only that key may change it.")

    def _stamp(self, name: str) -> tuple[int, int] | None:
        """Return the inode and modification time of the model's manifest, or None if there is no such model."""
        try:
            status = (self._directory / name / MANIFEST).stat()
        except FileNotFoundError, NotADirectoryError:
            return None
        return status.st_ino, status.st_mtime_ns
