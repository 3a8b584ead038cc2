"""The Python client, which offers the same calls on a server or in this process."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from tqdm.auto import tqdm

from feedhorn.client import inputs
from feedhorn.client.backend import RawReply
from feedhorn.client.features import Features
from feedhorn.client.inputs import Input, Sendable
from feedhorn.client.report import Report
from feedhorn.client.results import Classes, EchoView, IsarImage, Mask
from feedhorn.client.saving import Target, save
from feedhorn.client.scene_results import Bands, SceneMap, Scores
from feedhorn.client.stored import StoredScenes
from feedhorn.errors import BadInput
from feedhorn.io.labels.regions import Regions
from feedhorn.settings import Settings
from feedhorn.store.description import SceneDescription
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import ModelDescription
from feedhorn.tasks.classes import Classification, Result
from feedhorn.tasks.isar.parts import Parts
from feedhorn.tasks.isar.picture import shape_to_show
from feedhorn.urls import Url

REQUEST_FILES, REQUEST_BYTES = 200, 2**25

SceneInput = Input | Sequence[Input] | SceneDescription


class Client(StoredScenes):
    """Runs Feedhorn's operations on a server or in this process.

    With `url`, work goes to that server, with `key` or FEEDHORN_API_KEY. Without it, work runs here under `settings`.

    An input is a path, a NumPy array, a file's bytes, or a dict of named arrays. A scene may also be an xarray object,
    an https:// or s3:// URL, a list of URLs, or a stored scene. Each call takes the options of its route as keywords.
    Bad input raises `feedhorn.errors.BadInput`, and every other failure raises some `FeedhornError`.
    """

    def __init__(self, url: str | None = None, key: str | None = None, progress: bool = True, **settings: Any) -> None:
        self._progress = progress
        if url is None:
            from feedhorn.client.local import Local

            self._backend = Local(Settings.load(**settings))
        else:
            from feedhorn.client.remote import Remote  # local work needs no HTTP library

            if given := [name for name, value in settings.items() if value is not None]:
                raise BadInput(f"{given[0]} is a setting of the server, and cannot be given with its URL.")
            self._backend = Remote(url, key or os.environ.get("FEEDHORN_API_KEY"), progress)

    def models(self) -> list[ModelDescription]:
        return self._backend.models()

    def model(self, name: str) -> ModelDescription:
        return self._backend.model(name)

    def sample(self, name: str) -> bytes:
        """Return a small simulated input for the model."""
        return self._backend.sample(name)

    def delete_model(self, name: str) -> None:
        self._backend.delete_model(name)

    def export_model(self, name: str, path: Target) -> Path:
        """Save a model as a .zip, for `import_model` elsewhere."""
        return save(path, {".zip": lambda: self._backend.export_model(name)})

    def import_model(
        self, bundle: Target | bytes, name: str | None = None, overwrite: bool = False
    ) -> ModelDescription:
        """Check a zipped bundle and keep it like a fitted model. Without `name`, it keeps the name that it had."""
        file = inputs.one(bundle)
        return self._backend.import_model(file, name or inputs.model_name(file), overwrite)

    @overload
    def classify_scene(
        self, scene: SceneInput, *, layer: Literal["classes"] = ..., zones: None = None, **options: Any
    ) -> SceneMap: ...

    @overload
    def classify_scene(
        self,
        scene: SceneInput,
        *,
        layer: Literal["confidence", "probabilities", "familiarity"],
        **options: Any,
    ) -> Scores: ...

    @overload
    def classify_scene(self, scene: SceneInput, *, zones: Input, **options: Any) -> Features: ...

    def classify_scene(
        self, scene: SceneInput, *, layer: str = "classes", zones: Input | None = None, **options: Any
    ) -> SceneMap | Scores | Features:
        """Classify a scene, and return its label map.

        With another `layer`, the result is bands of values from 0 to 1. With `zones`, which is a vector file, GeoJSON
        or a GeoDataFrame, the result is a class for each feature.
        """
        files, source = inputs.scene_request(scene)
        options |= {**source, "layer": layer}
        if zones is not None:
            files += inputs.labels_as(zones, "zones")
            return Features.of_zones(self._content("polsar", "classify", files, options, "geojson"))
        content = self._content("polsar", "classify", files, options, "geotiff")
        return SceneMap(content, scene) if layer in ("classes", None) else Scores(content, scene)

    def decompose(self, scene: SceneInput, **options: Any) -> Bands:
        """Filter or decompose a scene into the bands that the option `products` names."""
        files, source = inputs.scene_request(scene)
        return Bands(self._content("polsar", "decompose", files, options | source, "geotiff"), scene)

    def fit(
        self,
        scene: SceneInput,
        labels: Input | Sequence[Input] | Regions,
        name: str,
        classes: Input | None = None,
        **options: Any,
    ) -> ModelDescription:
        """Fit a model to a scene, or to a list of them with one vector layer for all or a list of rasters.

        `labels` may also be GeoJSON as a dict, a GeoDataFrame or a stored scene's `regions`.
        `classes` may be a dict of codes to names.
        """
        files, source = inputs.scene_request(scene, labels)
        parts, regions = inputs.label_request(labels, classes)
        options |= {**source, **regions, "name": name}
        return ModelDescription.model_validate_json(self._content("polsar", "fit", [*files, *parts], options))

    def polygons(self, scene: SceneInput, **options: Any) -> Features:
        """Classify a scene, and return its label map as polygons."""
        files, source = inputs.scene_request(scene)
        return Features.of_polygons(self._content("polsar", "classify", files, options | source, "gpkg"))

    def evaluate(
        self, scene: SceneInput, labels: Input | Regions, model: str, classes: Input | None = None, **options: Any
    ) -> Report:
        """Measure the accuracy of a model's map of a scene. `labels` and `classes` are as for `fit`."""
        files, source = inputs.scene_request(scene)
        parts, regions = inputs.label_request(labels, classes)
        options |= {**source, **regions, "model": model, "thumbnail": True}
        return Report.model_validate_json(self._content("polsar", "evaluate", [*files, *parts], options))

    def classify_chips(self, chips: Input | Sequence[Input], **options: Any) -> Classes:
        """Classify one chip, or many: a list, a folder, a zip, or an array of (chips, rows, columns)."""
        return self._classes("chips", chips, options)

    def classify_echoes(self, echoes: Input | Sequence[Input], **options: Any) -> Classes:
        """Classify one echo or many. A 2-D array is taken as a wideband echo, and a 1-D array as a narrowband one."""
        return self._classes("echoes", echoes, options)

    def view_echo(self, echo: Input, **options: Any) -> EchoView:
        """Compute an echo's range profiles, spectrogram or range-Doppler image, as the option `kind` asks."""
        arrays = np.load(io.BytesIO(self._content("echoes", "view", [inputs.echo(echo)], options, "npz")))
        return EchoView.of(arrays)

    def segment(self, image: Input, **options: Any) -> Mask:
        """Segment an ISAR image into body and solar panels."""
        file = inputs.one(image)
        arrays = np.load(io.BytesIO(self._content("isar", "segment", [file], options, "npz")))
        return Mask(arrays["mask"], Parts.model_validate_json(arrays["parts"].item()), file, inputs.as_text(options))

    def form_image(self, echo: Input, **options: Any) -> IsarImage:
        """Form an ISAR image from echoes."""
        arrays = dict(np.load(io.BytesIO(self._content("isar", "image", [inputs.one(echo)], options, "npz"))))
        image = arrays.pop("image")
        return IsarImage(image, arrays, shape_to_show(image.shape, arrays, options.get("oversample")))

    def send(
        self, task: str, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, Any]
    ) -> AbstractContextManager[RawReply]:
        """Send one request. Its reply is open as a file while the context lasts."""
        return self._backend.send(all_tasks()[task], verb, files, inputs.as_text(options))

    def in_batches(self, task: str, files: Sequence[Sendable], options: Mapping[str, Any]) -> Iterator[Classification]:
        """Classify any number of chips or echoes, a request at a time. A bad file's result has an `error`."""
        operation = all_tasks()[task].predict
        assert operation.document
        document: Any = operation.document
        model = operation.options.parse(inputs.as_text(options)).model
        delay = 0 if len(files) > REQUEST_FILES else 1
        with tqdm(total=len(files), unit="file", delay=delay, disable=not self._progress) as progress:
            for batch in _batches(files):
                try:
                    found = document.model_validate_json(self._content(task, operation.verb, batch, options))
                    if len(found.results) == len(batch) and not _is_zip(batch[0]):
                        _rename(found.results, batch)
                except (BadInput, PermissionError) as error:
                    failures = [document.result_type.failure(file.name, error) for file in batch]
                    found = document(model=model, results=failures)
                progress.update(len(batch))
                yield found

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _classes(self, task: str, given: Input | Sequence[Input], options: Mapping[str, Any]) -> Classes:
        read: Callable[[Input], Sendable] = inputs.echo if task == "echoes" else inputs.one
        files = inputs.many(given, read)
        if len(files) == 1:  # a single bad file raises an error, where one among many gets a result with `error`
            document: Any = all_tasks()[task].predict.document
            table = document.model_validate_json(self._content(task, "classify", files, options))
            if len(table.results) == 1 and not _is_zip(files[0]):
                _rename(table.results, files)
        else:
            table, *others = self.in_batches(task, files, options)
            table.results += [result for other in others for result in other.results]
        return Classes(table, files if task == "chips" else [], inputs.as_text(options))

    def _content(
        self,
        task: str,
        verb: str,
        files: Sequence[Sendable | Url],
        options: Mapping[str, Any],
        encoding: str | None = None,
    ) -> bytes:
        if "format" in options:
            raise BadInput("The client takes no option format. Call the result's save() with the suffix that you want.")
        with self.send(task, verb, files, {**options, "format": encoding}) as answer:
            return answer.content.read()


def _is_zip(file: Sendable) -> bool:
    return Path(file.name).suffix.lower() == ".zip"


def _rename(results: Sequence[Result], files: Sequence[Sendable]) -> None:
    """Give each result its file's own name, since a multipart request escapes some characters."""
    for result, file in zip(results, files, strict=True):
        result.name = file.name


def _batches(files: Sequence[Sendable]) -> Iterator[list[Sendable]]:
    """Group files into requests.

    A zip goes alone, since only then is it unpacked. So does an unreadable file, which would fail its whole request.
    """
    batch: list[Sendable] = []
    size = 0
    for file in files:
        alone = _is_zip(file) or not os.access(getattr(file, "path", os.devnull), os.R_OK)
        weight = REQUEST_BYTES if alone else file.size + 1
        if batch and (len(batch) == REQUEST_FILES or size + weight > REQUEST_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += weight
    yield batch
