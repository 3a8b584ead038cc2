"""Shows the confusion matrix of `feedhorn evaluate` as a table, as JSON or as a plot."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from feedhorn.radar.accuracy import Confusion


def as_table(confusion: Confusion) -> str:
    width = max(map(len, (*confusion.names, "Class")))
    totals = dict(zip(confusion.names, confusion.counts.sum(axis=1), strict=True))
    rows = [f"{name:{width}}  {totals[name]:9d}  {share:8.2%}" for name, share in confusion.class_accuracy.items()]
    lines = [
        f"{'Class':{width}}    Samples  Accuracy",
        *rows,
        "",
        f"OA     {confusion.overall_accuracy:.2%} of {confusion.samples} samples",
        f"AA     {confusion.average_accuracy:.2%}",
        f"Kappa  {confusion.kappa:.4f}",
    ]
    if confusion.unknown_share is not None:
        lines.append(f"Labelled unknown: {confusion.unknown_share:.2%}")
    for name, iou in confusion.overlaps.items():
        title = name.replace("_", " ").capitalize().replace("iou", "IoU")
        lines.append(f"{title}: {iou:.4f}")
    return "\n".join(lines)


def as_json(confusion: Confusion, model: str) -> str:
    matrix = {"classes": confusion.names, "counts": confusion.counts.tolist()}
    details = {"class_accuracy": confusion.class_accuracy, "confusion": matrix}
    return json.dumps({"model": model, "samples": confusion.samples, **confusion.metrics, **details})


def plot(confusion: Confusion, model: str, path: Path) -> None:
    """Draw the confusion matrix, with each cell as a percentage of its true class."""
    shares = 100 * confusion.counts / np.maximum(confusion.counts.sum(axis=1, keepdims=True), 1)
    side = min(4 + 0.35 * len(shares), 30)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    for row, column in np.argwhere(shares >= 0.05):
        share = shares[row, column]
        axes.text(column, row, f"{share:.1f}", ha="center", va="center", size=8, color="w" if share > 50 else "k")
    axes.set_xticks(range(len(shares)), confusion.names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(shares)), confusion.names, parse_math=False)
    axes.set(xlabel="Predicted", ylabel="True", title=f"{model}: OA {confusion.overall_accuracy:.2%}")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
