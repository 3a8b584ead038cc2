"""The client's result for `evaluate`."""

from pathlib import Path

from feedhorn.client.saving import Target, save
from feedhorn.tasks.polsar.report.document import AccuracyReport
from feedhorn.tasks.polsar.report.page import as_fragment, as_page
from feedhorn.tasks.polsar.report.table import as_csv


class Report(AccuracyReport):
    """A map's accuracy, with the fields of the route's JSON. It shows in a notebook."""

    def save(self, path: Target) -> Path:
        return save(
            path,
            {
                ".html": lambda: as_page(self),
                ".csv": lambda: as_csv(self),
                ".json": lambda: self.model_dump_json(indent=2, exclude={"thumbnail"}),
            },
        )

    def __repr__(self) -> str:
        return f"Report({self.model}: {self.overall_accuracy:.1%} of {self.samples:,} {self.sample_unit} right)"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return as_fragment(self)
