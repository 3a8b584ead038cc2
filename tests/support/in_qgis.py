"""Runs in QGIS's own Python, headless: `in_qgis.py PLUGINS RUNS`. For each run, it prints a line of JSON."""

import json
import sys

from qgis import core

application = core.QgsApplication([], False)
application.initQgis()
sys.path += [sys.argv[1], f"{core.QgsApplication.pkgDataPath()}/python/plugins"]
plugin = __import__("feedhorn_processing").classFactory(None)
plugin.initProcessing()

for name, parameters in json.loads(sys.argv[2]):
    feedback, context, progress = core.QgsProcessingFeedback(), core.QgsProcessingContext(), []
    limit = parameters.pop("cancel above", 100)
    feedback.progressChanged.connect(progress.append)
    feedback.progressChanged.connect(lambda percent, own=feedback, limit=limit: percent > limit and own.cancel())
    algorithm = core.QgsApplication.processingRegistry().createAlgorithmById(f"feedhorn:{name}")
    outputs, succeeded = algorithm.run(parameters, context, feedback)
    report = {**outputs, "succeeded": succeeded, "log": feedback.textLog(), "progress": progress}
    if "OUTPUT" in outputs:
        layer = core.QgsRasterLayer(outputs["OUTPUT"])
        classes = layer.renderer().classes() if layer.renderer().type() == "paletted" else []
        report |= {"classes": {item.label: item.value for item in classes}, "bands": layer.bandCount()}
    print(json.dumps(report, default=str), flush=True)
plugin.unload()
