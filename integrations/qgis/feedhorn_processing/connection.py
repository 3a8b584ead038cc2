"""The service's address and key, and the algorithm that sets them."""

from __future__ import annotations

import os
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis import core

from .service import Failure, Service

DEFAULT_URL = "http://127.0.0.1:8000"
URL, AUTH = "FEEDHORN_URL", "FEEDHORN_AUTHCFG"
PLAIN_KEY = "Processing/Configuration/FEEDHORN_API_KEY"  # where earlier releases kept the key, unencrypted
SETTINGS = {
    URL: f"Address of the service (default: {DEFAULT_URL})",
    AUTH: "Id of the authentication configuration that holds its key",
}


def setting(name: str) -> str:
    """Return a Processing setting, or else the environment variable of that name."""
    return str(ProcessingConfig.getSetting(name) or os.environ.get(name, "")).strip()


def connect(url: str, authentication: str, feedback: Any) -> Service:
    """Open the service with the key in that configuration. QGIS may ask for its password, so use the main thread."""
    if authentication:
        key = _stored_key(authentication)
    else:
        key = core.QgsSettings().value(PLAIN_KEY) or os.environ.get("FEEDHORN_API_KEY", "")
    return Service(url or DEFAULT_URL, key.strip(), feedback)


def _stored_key(authentication: str) -> str:
    config = core.QgsAuthMethodConfig()
    core.QgsApplication.authManager().loadAuthenticationConfig(authentication, config, True)
    if not config.config("password"):
        raise core.QgsProcessingException(
            f"The authentication configuration {authentication} is missing, is locked or has no password. Run "
            '"Connect to a service" with a Basic one whose password is the key.'
        )
    return str(config.config("password"))


class Algorithm(core.QgsProcessingAlgorithm):
    title: str
    summary: str

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return self.summary

    def createInstance(self) -> Algorithm:
        return type(self)()


class Connect(Algorithm):
    title = "Connect to a service"
    summary = (
        "Checks a service's address and key, and keeps them for the other algorithms. For a key, add a Basic "
        "authentication with any user name and the key as its password. QGIS stores that encrypted."
    )

    def flags(self) -> Any:
        return super().flags() | core.QgsProcessingAlgorithm.FlagNoThreading

    def initAlgorithm(self, _configuration: Any = None) -> None:
        self.addParameter(core.QgsProcessingParameterString("URL", "Address", setting(URL) or DEFAULT_URL))
        self.addParameter(core.QgsProcessingParameterAuthConfig("AUTH", "Key, if it needs one", optional=True))

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        url, authentication = (self.parameterAsString(parameters, name, context).strip() for name in ("URL", "AUTH"))
        try:
            models = connect(url, authentication, feedback).scene_models()
        except Failure as error:
            raise core.QgsProcessingException(str(error)) from None
        ProcessingConfig.setSettingValue(URL, url)
        ProcessingConfig.setSettingValue(AUTH, authentication)
        if authentication:
            core.QgsSettings().remove(PLAIN_KEY)
        feedback.pushInfo(f"The service's scene models are {', '.join(models)}.")
        return {}
