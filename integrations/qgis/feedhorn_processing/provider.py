"""The plugin and its Processing provider."""

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider

from .algorithms import Classify, Decompose, Fit, Report, Zones
from .connection import SETTINGS, Connect


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "feedhorn"

    def name(self) -> str:
        return "Feedhorn"

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        for name, description in SETTINGS.items():
            ProcessingConfig.addSetting(Setting(self.name(), name, description, ""))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        for name in SETTINGS:
            ProcessingConfig.removeSetting(name)

    def loadAlgorithms(self) -> None:
        for algorithm in (Connect, Classify, Decompose, Fit, Zones, Report):
            self.addAlgorithm(algorithm())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]


class Plugin:
    def initProcessing(self) -> None:
        self._provider = Provider()
        QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self._provider)
