"""The accuracy report as one table, with a row for each class and a last one for the whole map."""

import io

from feedhorn.io.writers.table import write_rows
from feedhorn.tasks.polsar.report.document import AccuracyReport, Estimate


def as_csv(report: AccuracyReport) -> str:
    rows = []
    for entry, counts in zip(report.classes, report.confusion, strict=True):
        row = {"name": entry.name} | entry.model_dump(exclude={"color", "adjusted"})
        for name, estimate in entry.adjusted or ():
            row |= _adjusted(name, estimate)
        rows.append(row | {f"mapped_as_{other.name}": n for other, n in zip(report.classes, counts, strict=True)})
    whole = {"name": "(all)", "reference_samples": report.samples, "mapped_samples": report.samples}
    whole |= report.model_dump(include={"overall_accuracy", "kappa", "model", "simulated"})
    notes = report.notes
    if report.adjusted:
        whole |= _adjusted("overall_accuracy", report.adjusted.overall_accuracy)
        notes = [*notes, report.adjusted.sampling]
    rows.append(whole | {"notes": " ".join(notes)})
    columns = list(rows[0] | rows[-1])
    write_rows(table := io.StringIO(), [columns, *(map(row.get, columns) for row in rows)])
    return table.getvalue()


def _adjusted(name: str, estimate: Estimate | None) -> dict[str, object]:
    return {f"adjusted_{name}": estimate and estimate.value, f"adjusted_{name}_margin": estimate and estimate.margin}
