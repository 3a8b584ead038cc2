"""The accuracy report as one HTML page, which has no script and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from feedhorn.tasks.polsar.report.document import AccuracyReport, ClassAccuracy, Estimate

M2_PER_HECTARE = 10_000
CROWDED_CLASSES = 8
UNDEFINED = "&ndash;"


def as_page(report: AccuracyReport) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Accuracy report: {escape(report.model)}</title></head><body>{as_fragment(report)}</body></html>\n"
    )


def as_fragment(report: AccuracyReport) -> str:
    """Return the page's content, with styles that affect nothing outside it."""
    sections = {
        "Map": f'<img alt="The map" src="{escape(report.thumbnail)}">' if report.thumbnail else "",
        "Mapped areas": _areas(report),
        "Accuracy by class": _accuracies(report),
        "Confusion matrix": _matrix(report),
        "Error-adjusted estimates": _adjusted(report),
        "Notes": "".join(f"<p>{escape(note)}</p>" for note in report.notes),
        "Sources": _sources(report),
    }
    body = "\n".join(f"<h2>{title}</h2>{content}" for title, content in sections.items() if content)
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    return f'<style>{style}</style><div class="feedhorn-report">{_headline(report)}\n{body}</div>'


def _headline(report: AccuracyReport) -> str:
    figures = {"Overall accuracy": _percent(report.overall_accuracy)}
    if report.adjusted:
        figures["Weighted by area, with 95% interval"] = _interval(report.adjusted.overall_accuracy)
    figures |= {"Kappa": f"{report.kappa:.3f}", f"Reference {report.sample_unit}": f"{report.samples:,}"}
    cards = "".join(f"<div><b>{value}</b>{name}</div>" for name, value in figures.items())
    return (
        f"<h1>Accuracy report</h1><p>The land-cover map by <b>{escape(report.model)}</b>, measured against "
        f'<b>{escape(report.labels)}</b>.</p><div class="figures">{cards}</div>'
    )


def _areas(report: AccuracyReport) -> str:
    rows = [
        [
            _name(entry),
            escape(str(entry.code)),
            f"{entry.pixels:,}",
            _hectares(entry.area_m2),
            _percent(entry.share) + _bar(entry.share, entry.color),
        ]
        for entry in report.classes
    ]
    return _table(["Class", "Code", "Pixels", "Area (ha)", "Share of the map"], rows)


def _accuracies(report: AccuracyReport) -> str:
    rows = [
        [
            _name(entry),
            f"{entry.reference_samples:,}",
            _percent(entry.producers_accuracy) + _bar(entry.producers_accuracy or 0, entry.color),
            _percent(entry.users_accuracy) + _bar(entry.users_accuracy or 0, entry.color),
            UNDEFINED if entry.f1 is None else f"{entry.f1:.3f}",
        ]
        for entry in report.classes
    ]
    return (
        "<p>Producer's accuracy is how much of a class on the ground the map finds. User's accuracy is how often the "
        "map is right where it shows that class. F1 is their harmonic mean.</p>"
    ) + _table(["Class", f"Reference {report.sample_unit}", "Producer's accuracy", "User's accuracy", "F1"], rows)


def _matrix(report: AccuracyReport) -> str:
    def cell(count: int, total: int, is_right: bool) -> str:
        share, colour = count / max(total, 1), "31,95,153" if is_right else "196,72,40"
        ink = "#fff" if share > 0.65 else "inherit" if count else "#aab3bd"
        return f'<div style="background:rgba({colour},{share**0.7:.2f});color:{ink}">{count:,}</div>'

    rows = [
        [_name(entry), *(cell(count, sum(counts), row == column) for column, count in enumerate(counts))]
        for row, (entry, counts) in enumerate(zip(report.classes, report.confusion, strict=True))
    ]
    heads = ["Reference &darr; &ensp; Map &rarr;", *(f"<span>{escape(entry.name)}</span>" for entry in report.classes)]
    return (
        f"<p>Reference {report.sample_unit} by their class and the map's. Blue is right and red is wrong, and the "
        "shade is the share of the row.</p>"
    ) + _table(heads, rows, "matrix crowded" if len(rows) > CROWDED_CLASSES else "matrix")


def _adjusted(report: AccuracyReport) -> str:
    if not report.adjusted:
        return ""
    classes = [(entry, entry.adjusted) for entry in report.classes if entry.adjusted]
    rows = [
        [
            _name(entry),
            f"{_hectares(area.value)} &plusmn; {_hectares(area.margin)}" if (area := found.area_m2) else UNDEFINED,
            _interval(found.share) + _bar(found.share.value, entry.color, found.share.margin),
            _interval(found.producers_accuracy),
            _interval(found.users_accuracy),
        ]
        for entry, found in classes
    ]
    return (
        "<p>Areas corrected for the map's errors, and accuracies weighted by area, with 95% confidence intervals "
        f"(Olofsson et al. 2014). {escape(report.adjusted.sampling)}</p>"
    ) + _table(["Class", "Area (ha)", "Share of the map", "Producer's accuracy", "User's accuracy"], rows)


def _sources(report: AccuracyReport) -> str:
    facts = {
        "Scene": f"{report.height:,} rows by {report.width:,} columns, with {report.nodata_pixels:,} pixels of nodata",
        "Coordinate system": report.crs or "None",
        "Training data": f"{'Simulated' if report.simulated else 'Not simulated'}. {report.training_data}",
    }
    if report.familiar_share is not None:
        facts["Familiar ground"] = f"{report.familiar_share:.0%} of the scene resembles the training data"
    return _table([], [[name, escape(fact)] for name, fact in facts.items()], "facts")


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> str:
    """Build a table. The heads and cells must already be HTML."""
    head = "".join(f"<th>{text}</th>" for text in heads)
    body = "\n".join(f"<tr><th>{name}</th><td>{'</td><td>'.join(cells)}</td></tr>" for name, *cells in rows)
    return f'<div class="table {style}"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _bar(length: float, color: str, margin: float = 0) -> str:
    """Draw a bar of a length from 0 to 1, with a whisker for its margin."""
    whisker = f'<line x1="{length - margin:.1%}" x2="{length + margin:.1%}" y1="50%" y2="50%" stroke="#1d2733"'
    bar = f'<rect width="{length:.1%}" height="100%" fill="{escape(color)}"/>'
    return f'<svg aria-hidden="true">{bar}{whisker} stroke-width="2"/></svg>'


def _name(entry: ClassAccuracy) -> str:
    return f'<span class="swatch" style="background:{escape(entry.color)}"></span>{escape(entry.name)}'


def _percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def _interval(estimate: Estimate | None) -> str:
    return f"{100 * estimate.value:.1f} &plusmn; {estimate.margin:.1%}" if estimate else UNDEFINED


def _hectares(area_m2: float | None) -> str:
    return UNDEFINED if area_m2 is None else f"{area_m2 / M2_PER_HECTARE:,.2f}"
