"""Saves a result in the format that its path's suffix names."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from feedhorn.errors import BadInput

Target = str | os.PathLike[str]


def save(target: Target, encoders: Mapping[str, Callable[[], bytes | str]]) -> Path:
    path = Path(target).expanduser()
    if not (encode := encoders.get(path.suffix.lower().replace(".tiff", ".tif"))):
        raise BadInput(f"The output {path} must end in one of {', '.join(encoders)}.")
    content = encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
