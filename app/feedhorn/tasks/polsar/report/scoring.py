"""Works out a map's accuracy report from reference labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import blocks
from feedhorn.errors import BadInput
from feedhorn.io.writers.label_map import NODATA, LabelMap
from feedhorn.radar import stratified
from feedhorn.radar.accuracy import Confusion
from feedhorn.tasks.polsar.legend import ClassArea, summarise
from feedhorn.tasks.polsar.reference_labels import ReferenceLabels
from feedhorn.tasks.polsar.report.document import AccuracyReport, Adjusted, AdjustedClass, ClassAccuracy, Estimate

FEW_POINTS = 30
SAMPLING = (
    "The estimates suppose that the points are a probability sample of this map: simple random, systematic, or random "
    "within each of its classes. They also suppose that the labels are right, and that the model was not trained on "
    "them. They do not hold for points that were chosen by eye, or drawn within the reference classes or those of "
    "another map."
)
REGIONS = (
    "The labels are regions, whose pixels are no independent random sample. The accuracies describe those regions "
    "alone, and the areas are not corrected for the map's errors. Randomly placed points give both with intervals."
)


def score(label_map: LabelMap, reference: ReferenceLabels, bundle: Bundle) -> AccuracyReport:
    """Score a map against `reference`, which must use the ids of the map's classes."""
    legend, pairs = summarise(label_map, bundle.name), _count_pairs(reference.ids, label_map.labels)
    ids = [entry.id for entry in legend.classes]
    confusion = Confusion(tuple(entry.name for entry in legend.classes), pairs[np.ix_(ids, ids)])
    if not confusion.samples:
        raise BadInput("No labelled pixel lies on data. Check that the labels cover this scene.")
    adjusted, by_class = _adjust(confusion.counts, legend.classes) if reference.is_points else (None, [None] * len(ids))
    totals = confusion.counts.diagonal(), confusion.counts.sum(axis=1), confusion.counts.sum(axis=0)
    classes = [
        ClassAccuracy(
            **dict(entry),
            reference_samples=labelled,
            mapped_samples=mapped,
            producers_accuracy=_ratio(right, labelled),
            users_accuracy=_ratio(right, mapped),
            f1=_ratio(2 * right, labelled + mapped),
            adjusted=estimates,
        )
        for entry, estimates, right, labelled, mapped in zip(legend.classes, by_class, *totals, strict=True)
    ]
    training = bundle.manifest.training
    return AccuracyReport(
        **legend.model_dump(exclude={"classes"}),
        overall_accuracy=confusion.overall_accuracy,
        kappa=confusion.kappa,
        samples=confusion.samples,
        sample_unit="points" if reference.is_points else "pixels",
        confusion=confusion.counts.tolist(),
        classes=classes,
        adjusted=adjusted,
        notes=[*_left_out(reference, pairs), *_cautions(classes, reference.is_points, training.simulated)],
        labels=reference.source,
        training_data=training.data,
        simulated=training.simulated,
    )


def _count_pairs(truth: Labels, mapped: Labels) -> Array:
    """Count the labelled pixels in a 256 x 256 matrix, by reference id and mapped id."""
    pairs = np.zeros(256**2, np.int64)
    for window in blocks(truth.shape, pixels=2**20):
        is_labelled = truth[window] > 0
        indexes = truth[window][is_labelled].astype(np.intp) * 256 + mapped[window][is_labelled]
        pairs += np.bincount(indexes, minlength=len(pairs))
    return pairs.reshape(256, 256)


def _adjust(counts: Array, classes: Sequence[ClassArea]) -> tuple[Adjusted, Sequence[AdjustedClass | None]]:
    is_on_grid = classes[0].area_m2 is not None
    mapped = np.array([entry.area_m2 if is_on_grid else entry.pixels for entry in classes], float)
    found = stratified.estimate(counts.T, mapped)
    by_class = [
        AdjustedClass(
            share=_estimate(area / mapped.sum()),
            area_m2=_estimate(area) if is_on_grid else None,
            producers_accuracy=None if np.isnan(producers).any() else _estimate(producers),
            users_accuracy=None if np.isnan(users).any() else _estimate(users),
        )
        for area, producers, users in zip(found.areas, found.producers_accuracy, found.users_accuracy, strict=True)
    ]
    unsampled = mapped[counts.sum(axis=0) == 0].sum() / mapped.sum()
    overall = _estimate(found.overall_accuracy)
    return Adjusted(overall_accuracy=overall, sampling=SAMPLING, unsampled_share=unsampled), by_class


def _left_out(reference: ReferenceLabels, pairs: Array) -> Iterator[str]:
    yield from reference.remarks
    if on_nodata := pairs[:, NODATA].sum():
        yield f"Left out for lying on nodata: {on_nodata:,} of the {pairs.sum():,} labelled pixels."
    repeats = reference.features - reference.outside - reference.covered - pairs.sum()
    if reference.is_points and repeats > 0:
        yield f"Left out for lying in the same pixel as another: {repeats:,} of the points."


def _cautions(classes: Sequence[ClassAccuracy], is_points: bool, is_simulated: bool) -> Iterator[str]:
    if is_simulated:
        yield "The model was trained on simulated data."
    if untested := [entry for entry in classes if not entry.reference_samples]:
        yield f"These classes have no reference sample, and so no producer's accuracy: {_names(untested)}."
    if not is_points:
        yield REGIONS
        return
    if unsampled := [entry for entry in classes if entry.pixels and not entry.mapped_samples]:
        yield (
            f"No point lies where the map has {_names(unsampled)}. The error-adjusted figures leave out that "
            f"{sum(entry.share for entry in unsampled):.1%} of the map, which may belong to any class."
        )
    if single := [entry for entry in classes if entry.mapped_samples == 1]:
        yield (
            f"These map classes have a single point, which gives no variance: {_names(single)}. The intervals take "
            "the largest possible for them."
        )
    if few := [entry for entry in classes if 1 < entry.mapped_samples < FEW_POINTS]:
        yield f"These map classes have fewer than {FEW_POINTS} points, so intervals may be too narrow: {_names(few)}."


def _names(classes: Sequence[ClassAccuracy]) -> str:
    return ", ".join(entry.name for entry in classes)


def _estimate(pair: Array) -> Estimate:
    return Estimate(value=pair[0], margin=pair[1])


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
