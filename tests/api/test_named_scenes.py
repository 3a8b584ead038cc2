"""Scenes that a request names by their path on the server."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from feedhorn.api.named_scenes import files_at
from feedhorn.errors import Forbidden
from feedhorn.settings import Settings


@contextmanager
def unprivileged():
    """Root ignores permissions, so it takes another user's id for the while."""
    own = os.geteuid()
    os.seteuid(own or 65534)
    try:
        yield
    finally:
        os.seteuid(own)


def test_a_scene_in_a_locked_folder_is_called_unreadable_and_not_absent(tmp_path):
    with tempfile.TemporaryDirectory() as root:  # another user cannot enter tmp_path
        settings, locked = Settings(input_dirs=root, data_dir=tmp_path), Path(root, "locked")
        locked.mkdir()
        (locked / "scene.npy").touch()
        Path(root).chmod(0o755)
        locked.chmod(0)
        with unprivileged(), pytest.raises(Forbidden, match="permissions"):
            files_at("locked/scene.npy", settings)
