"""Runs in QGIS's own Python, headless: `in_qgis.py PLUGINS RUNS`. For each run, it prints a line of JSON."""

import json
import sys

from qgis import core

application = core.QgsApplication([], False)
application.initQgis()
sys.path += [sys.argv[1], f"{core.QgsApplication.pkgDataPath()}/python/plugins"]
plugin = __import__("feedhorn_processing").classFactory(None)
plugin.initProcessing()


def stored_key(key):
    manager, config = core.QgsApplication.authManager(), core.QgsAuthMethodConfig("Basic")
    manager.setMasterPassword("of the test's store", True)
    config.setName("Feedhorn")
    config.setConfigMap({"username": "any", "password": key})
    return manager.storeAuthenticationConfig(config)[1].id()


for name, parameters in json.loads(sys.argv[2]):
    feedback, context, progress = core.QgsProcessingFeedback(), core.QgsProcessingContext(), []
    if "setting" in parameters:
        core.QgsSettings().setValue(*parameters.pop("setting"))
    if "key" in parameters:
        parameters["AUTH"] = stored_key(parameters.pop("key"))
    limit = parameters.pop("cancel above", 100)
    feedback.progressChanged.connect(progress.append)
    feedback.progressChanged.connect(lambda percent, own=feedback, limit=limit: percent > limit and own.cancel())
    algorithm = core.QgsApplication.processingRegistry().createAlgorithmById(f"feedhorn:{name}")
    outputs, succeeded = algorithm.run(parameters, context, feedback)
    report = {**outputs, "succeeded": succeeded, "log": feedback.textLog(), "progress": progress}
    if name == "zones" and succeeded:
        layer = core.QgsVectorLayer(outputs["OUTPUT"])
        report["features"] = json.loads(core.QgsJsonExporter(layer).exportFeatures(list(layer.getFeatures())))[
            "features"
        ]
    if outputs.get("OUTPUT", "").endswith(".tif"):
        layer = core.QgsRasterLayer(outputs["OUTPUT"])
        classes = layer.renderer().classes() if layer.renderer().type() == "paletted" else []
        report |= {"classes": {item.label: item.value for item in classes}, "bands": layer.bandCount()}
        report["extent"] = layer.extent().toRectF().getCoords()
    print(json.dumps(report, default=str), flush=True)
plugin.unload()
core.QgsSettings().sync()
