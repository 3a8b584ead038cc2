"""Turns s3:// addresses into signed HTTP ones, by the usual AWS settings."""

import threading
from typing import Any

from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from feedhorn.errors import SourceFailed
from feedhorn.urls import Url


class Signer:
    """Signs S3 requests. Without credentials the URLs are left unsigned, which works for public buckets."""

    def __init__(self, cloud_metadata: bool) -> None:
        self._cloud_metadata = cloud_metadata
        self._clients: dict[str | None, Any] = {}
        self._regions: dict[str, str] = {}
        self._lock = threading.Lock()

    def sign(self, url: Url) -> str:
        try:
            client = self._client(self._regions.get(url.host))
            return str(client.generate_presigned_url("get_object", {"Bucket": url.host, "Key": url.path[1:]}))
        # its text may quote a credential, so only its type is reported
        except (BotoCoreError, ClientError, ValueError) as error:
            raise SourceFailed(
                f"Cannot sign a request for {url} ({type(error).__name__}). Check the address and the AWS settings."
            ) from None

    def note_region(self, url: Url, region: str) -> None:
        """Remember the region that the store reported for a bucket, and sign for it from now on."""
        self._regions[url.host] = region

    def _client(self, region: str | None) -> Any:
        with self._lock:
            if region not in self._clients:
                session = Session()
                # "auto" would query the cloud metadata service
                session.set_config_variable("defaults_mode", "standard")
                if not self._cloud_metadata:
                    session.get_component("credential_provider").remove("iam-role")
                config = Config(signature_version="s3v4" if session.get_credentials() else UNSIGNED)
                self._clients[region] = session.create_client("s3", region, config=config)
            return self._clients[region]
