"""The folder into which a command writes simulated data or tables."""

from pathlib import Path

from feedhorn.errors import BadInput


def new_folder(folder: Path) -> None:
    """Create `folder`, which must be missing or empty."""
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
