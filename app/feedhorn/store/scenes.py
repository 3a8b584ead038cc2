"""The stored scenes of all keys. All processes that share the data folder see each change at once."""

import logging
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from filelock import FileLock
from pydantic import ValidationError

from feedhorn.core.caller import caller
from feedhorn.core.durable import flush, publish
from feedhorn.core.workspace import Workspace
from feedhorn.errors import Conflict, NotFound, TooLarge
from feedhorn.io.sources.files import File, LocalFile
from feedhorn.settings import Settings
from feedhorn.store.description import SceneDescription
from feedhorn.store.folder import LOCK, SceneFolder
from feedhorn.store.writing import StoreOptions, name_of, stored_size, write_scene

ID = re.compile("[0-9a-f]{32}")
MAX_SCENES = 1000  # of one key
DELETED = ".deleted"  # ends the name of a folder that is being removed
MISSING = "There is no such scene: it has expired or was deleted, or it is another key's. Store it again."

logger = logging.getLogger(__name__)


class SceneStore:
    """A scene belongs to the `caller` who stored it, and no other can tell that it exists."""

    def __init__(self, settings: Settings) -> None:
        self._directory, self._lifetime = settings.data_dir / "scenes", settings.scene_ttl_seconds
        self._quota = settings.scene_quota_bytes

    def check_room(self, size: int = 0) -> None:
        """Refuse a further scene of so many bytes past a quota: with `Conflict`, if deleting others makes room."""
        sizes = self._own(lambda folder: folder.size)
        if len(sizes) >= MAX_SCENES:
            raise Conflict(f"You have {MAX_SCENES:,} stored scenes, which is the limit. Delete one.")
        if sum(sizes) + size > self._quota:
            refusal = TooLarge if size > self._quota else Conflict
            raise refusal(
                f"The scene would take {size / 2**20:,.1f} MiB, and yours take {sum(sizes) / 2**20:,.1f} of the "
                f"{self._quota / 2**20:,.1f} MiB that FEEDHORN_SCENE_QUOTA_BYTES allows. Delete a scene, or store this "
                "one with looks or a bbox."
            )

    def add(self, files: Sequence[File], options: StoreOptions, workspace: Workspace) -> SceneDescription:
        scene = options.open(files, workspace)
        self.check_room(size := stored_size(scene))
        workspace.check_room(size)
        staged = write_scene(scene, name_of(files), options, self._lifetime, workspace)
        flush(staged.directory)  # before the lock is taken, since it can take long
        self._directory.mkdir(0o700, exist_ok=True)
        folder = SceneFolder(self._directory / uuid.uuid4().hex)
        with FileLock(self._directory / LOCK):
            self.check_room(size)  # others may have been stored meanwhile
            workspace.threads.check()
            os.utime(staged.used_file)
            publish(staged.directory, folder.directory)
        return folder.describe()

    def files(self, scene_id: str, revision: str | None, workspace: Workspace) -> list[LocalFile]:
        """The scene as a request's files, and with a `revision` its regions as the labels."""
        with self.using(scene_id) as folder:
            regions = [] if revision is None else [folder.linked_regions(revision, workspace)]
            return [*folder.linked(workspace), *regions]

    @contextmanager
    def using(self, scene_id: str) -> Iterator[SceneFolder]:
        """The caller's scene, whose lifetime starts anew. If it is deleted meanwhile, this raises `NotFound`."""
        if not ID.fullmatch(scene_id):
            raise NotFound(MISSING)
        folder = SceneFolder(self._directory / scene_id)
        try:
            if folder.record.owner != caller.get() or _has_expired(folder):
                raise NotFound(MISSING)
            os.utime(folder.used_file)
            yield folder
        except FileNotFoundError:
            if folder.record_file.exists():
                raise
            raise NotFound(MISSING) from None

    def get(self, scene_id: str) -> SceneDescription:
        with self.using(scene_id) as folder:
            return folder.describe()

    def all(self) -> list[SceneDescription]:
        """The caller's scenes, the last used first."""
        found = self._own(lambda folder: (folder.used_file.stat().st_mtime_ns, folder.describe()))
        return [scene for _, scene in sorted(found, key=lambda pair: -pair[0])]

    def delete(self, scene_id: str) -> None:
        with self.using(scene_id) as folder:
            _remove(folder)

    def remove_expired(self) -> None:
        for folder in self._folders():
            with suppress(FileNotFoundError):
                if _has_expired(folder):
                    _remove(folder)
        for cache in self._directory.glob("*/cache"):  # a tile under way can bring back that of a deleted scene
            with suppress(FileNotFoundError):
                if list(cache.parent.iterdir()) == [cache]:
                    shutil.rmtree(cache.parent, ignore_errors=True)
        for abandoned in self._directory.glob(f"*{DELETED}"):
            shutil.rmtree(abandoned, ignore_errors=True)

    def _own[Found](self, read: Callable[[SceneFolder], Found]) -> list[Found]:
        """What `read` finds in each of the caller's scenes."""
        found = []
        for folder in self._folders():
            with suppress(FileNotFoundError):  # it was deleted meanwhile
                if folder.record.owner == caller.get() and not _has_expired(folder):
                    found.append(read(folder))
        return found

    def _folders(self) -> Iterator[SceneFolder]:
        """Those whose record this release can read. The others are left alone."""
        for folder in map(SceneFolder, self._directory.glob("*")):
            try:
                if ID.fullmatch(folder.id) and folder.record:
                    yield folder
            except FileNotFoundError:
                pass
            except ValidationError:
                logger.warning("The stored scene %s is damaged, or from a later release. It is left out.", folder.id)


def _has_expired(folder: SceneFolder) -> bool:
    return folder.expires < datetime.now(UTC)


def _remove(folder: SceneFolder) -> None:
    """Renamed first, so that the scene is either whole or gone."""
    shutil.rmtree(folder.directory.rename(folder.directory.with_suffix(DELETED)), ignore_errors=True)
