"""Settings. Each is also read from a `FEEDHORN_*` environment variable."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    DirectoryPath,
    Field,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from feedhorn.errors import BadInput, explain
from feedhorn.urls import Url

Item = TypeVar("Item")


def _split_commas(value: object) -> object:
    if not isinstance(value, str):
        return value
    if items := [item.strip() for item in value.split(",") if item.strip()]:
        return items
    raise ValueError("it lists nothing")


def _postgres_url(url: SecretStr) -> SecretStr:
    scheme, _, rest = url.get_secret_value().partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise ValueError("write it as postgresql://USER:PASSWORD@HOST/DATABASE")
    return SecretStr(f"postgresql://{rest}")


def _url_prefix(text: str) -> str:
    try:
        prefix = Url.parse(text)
    except BadInput as error:
        raise ValueError(str(error)) from None
    if prefix.query:
        raise ValueError("a prefix has no query")
    return text


def _origin(text: str) -> str:
    if not re.fullmatch(r"https?://[a-z0-9.:\[\]_-]+", origin := text.lower().removesuffix("/")):
        raise ValueError("write each origin as https://HOST or https://HOST:PORT")
    return origin


def _root_path(text: str) -> str:
    if not re.fullmatch(r"(/[\w.~-]+)*", path := text.removesuffix("/"), re.ASCII):
        raise ValueError("write it like /radar")
    return path


CommaSeparated = Annotated[tuple[Item, ...], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FEEDHORN_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    root_path: Annotated[str, AfterValidator(_root_path)] = ""
    workers: PositiveInt | None = None
    threads: PositiveInt | None = None
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+(,\d+)*)?)$")
    data_dir: Annotated[Path, AfterValidator(Path.resolve)] = platformdirs.user_data_path("feedhorn")
    models: DirectoryPath | None = None
    access_log: bool = False
    log_format: Literal["auto", "json", "text"] = "auto"
    drain_seconds: PositiveInt = 60

    api_keys: CommaSeparated[SecretStr] = ()
    allow_anonymous: bool = False
    allowed_hosts: CommaSeparated[str] = ()
    cors_origins: CommaSeparated[Annotated[str, AfterValidator(_origin)]] = ()
    input_dirs: CommaSeparated[DirectoryPath] = ()
    input_urls: CommaSeparated[Annotated[str, AfterValidator(_url_prefix)]] = ()
    cloud_metadata: bool = False

    database_url: Annotated[SecretStr, AfterValidator(_postgres_url)] | None = None
    job_workers: NonNegativeInt | None = None
    job_ttl_seconds: int = Field(24 * 3600, ge=1, le=10**10)
    block_pixels: PositiveInt = 8_000_000

    scene_ttl_seconds: int = Field(30 * 24 * 3600, ge=1, le=10**10)
    scene_quota_bytes: ByteSize = ByteSize(64 * 2**30)

    max_upload_bytes: ByteSize = ByteSize(16 * 2**30)
    max_unpacked_bytes: ByteSize = ByteSize(32 * 2**30)
    max_memory_bytes: ByteSize | None = None
    max_pixels: PositiveInt = 2_000_000_000
    max_queue: PositiveInt = 64
    max_jobs: PositiveInt = 1000
    min_free_bytes: ByteSize = ByteSize(2**28)

    @property
    def fitted_dir(self) -> Path:
        return self.data_dir / "models"

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Settings from the environment, overridden by those arguments that are not None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise BadInput(f"Bad setting: {explain(error)}") from None
