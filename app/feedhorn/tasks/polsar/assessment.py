"""Summarises the result of spatial cross-validation for a model's manifest."""

from feedhorn.bundles.manifest import Accuracy, Mixup
from feedhorn.radar.accuracy import Confusion

SPLIT = "spatial cross-validation: whole fields, or groups of points, left out of training"
CONFUSED_SHARE, MAX_NAMED = 0.1, 5


def assess(confusion: Confusion) -> Accuracy:
    """Describe a cross-validated confusion matrix, in which a class with a single field has an empty row."""
    names, totals = confusion.names, confusion.counts.sum(axis=1)
    untested = [name for name, total in zip(names, totals, strict=True) if not total]
    if not totals.any():
        summary = (
            "There is no figure of accuracy: each class has a single field or group of points, and testing on that "
            "would flatter the model. Label each class in a second place."
        )
        return Accuracy(summary=summary, overall_accuracy=None, untested=untested, confused=[])
    shares = confusion.counts / totals.clip(1)[:, None]
    confused = [
        Mixup(name=names[row], taken_for=names[column], share=round(float(shares[row, column]), 2))
        for row, column in zip(*(shares >= CONFUSED_SHARE).nonzero(), strict=True)
        if row != column
    ]
    confused = sorted(confused, key=lambda mixup: -mixup.share)[: 2 * MAX_NAMED]
    sentences = [
        f"On fields that were left out of training, {confusion.overall_accuracy:.0%} of the pixels were right."
    ]
    if untested:
        listed = ", ".join(untested[:MAX_NAMED]) + (" and others" if len(untested) > MAX_NAMED else "")
        sentences.append(f"The figure leaves out the classes that have a single field, which may fare worse: {listed}.")
    if confused:
        listed = "; ".join(f"{mixup.share:.0%} of {mixup.name} for {mixup.taken_for}" for mixup in confused[:MAX_NAMED])
        sentences.append(f"The model took {listed}.")
    accuracy = round(confusion.overall_accuracy, 3)
    return Accuracy(summary=" ".join(sentences), overall_accuracy=accuracy, untested=untested, confused=confused)
