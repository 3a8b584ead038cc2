"""The short report of confusions that ends a training run."""

import numpy as np

from feedhorn.core.text import one_line
from feedhorn.radar.accuracy import Confusion

MAX_LINES = 10


def confusion_report(confusion: Confusion) -> str:
    """Write a line for each class that has errors, worst first, which says what its samples were taken for."""
    names, accuracy = [one_line(name) for name in confusion.names], confusion.class_accuracy
    worst_first = sorted((name for name in accuracy if accuracy[name] < 1), key=accuracy.__getitem__)
    if not worst_first:
        return "No class was taken for another in validation."
    lines = ["Confused in validation:"]
    for index in map(confusion.names.index, worst_first[:MAX_LINES]):
        row = confusion.counts[index]
        others = [other for other in np.argsort(-row, kind="stable") if other != index and row[other]]
        mistakes = ", ".join(f"{row[other]} taken for {names[other]}" for other in others[:3])
        lines.append(f"  {names[index]}: {row[index]} of {row.sum()} right, {mistakes}")
    if len(worst_first) > MAX_LINES:
        lines.append(f"  and {len(worst_first) - MAX_LINES} more classes")
    return "\n".join(lines)
