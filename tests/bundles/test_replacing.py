"""A process that dies while it replaces a fitted model leaves the old one or the new one."""

import os
import shutil

import pytest

from feedhorn.bundles.bundle import MANIFEST, Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.bundles.fitted import FittedModels


def version(folder, description):
    original = Catalog().get("wishart-flevoland")
    directory = shutil.copytree(original.directory, folder / description / "mine")
    (directory / MANIFEST).write_text(
        original.manifest.model_copy(update={"description": description}).model_dump_json()
    )
    return Bundle.open(directory)


@pytest.mark.parametrize(("renames", "survivor"), [(1, "old"), (2, "new")])
def test_a_kill_during_an_overwrite_leaves_a_model(tmp_path, monkeypatch, renames, survivor):
    store, rename, left = FittedModels(tmp_path / "models"), os.rename, []
    store.add(version(tmp_path, "old"), False)

    def rename_and_photograph(*arguments):
        rename(*arguments)
        left.append(shutil.copytree(tmp_path / "models", tmp_path / f"killed-{len(left)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", rename_and_photograph)
        store.add(version(tmp_path, "new"), True)
    restarted = FittedModels(folder := left[renames - 1])
    assert restarted.all()["mine"].manifest.description == survivor
    assert restarted.remove("mine")
    assert not restarted.all()
    restarted.add(version(tmp_path, "next"), False)
    assert {path.name for path in folder.iterdir()} <= {".lock", "mine"}
