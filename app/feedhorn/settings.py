"""Settings. Each is also read from a `FEEDHORN_*` environment variable."""

from pathlib import Path
from typing import Any, Self

import platformdirs
from pydantic import ByteSize, DirectoryPath, Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from feedhorn.errors import BadInput, explain


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FEEDHORN_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt | None = None
    threads: PositiveInt | None = None
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+(,\d+)*)?)$")
    data_dir: Path = platformdirs.user_data_path("feedhorn")
    models: DirectoryPath | None = None
    access_log: bool = False
    max_upload_bytes: ByteSize = ByteSize(16 * 2**30)
    max_pixels: PositiveInt = 400_000_000

    @property
    def fitted_dir(self) -> Path:
        return self.data_dir / "models"

    @classmethod
    def load(cls, **given: Any) -> Self:
        """What is given, unless None, wins over the environment."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise BadInput(f"Bad setting: {explain(error)}") from None
