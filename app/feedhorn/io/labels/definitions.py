"""Classes as a user defines them, and how one list of them is matched with another."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import ImageColor

from feedhorn.errors import BadInput
from feedhorn.io.labels.codes import Code, as_number, comparable

NO_LABEL_NAMES = {"unlabelled", "unlabeled", "notlabelled", "notlabeled", "nolabel", "nodata", "ignore", "ignored"}
BACKGROUND_NAMES = {"background", "none", "null", "na", "void", "unknown", "undefined", "unclassified", "unassigned"}


@dataclass(frozen=True)
class ClassDefinition:
    """A class's code, with the name and the colour that the user gave it, if any."""

    code: Code
    given_name: str | None = None
    color: str | None = None

    @property
    def name(self) -> str:
        return self.given_name or (self.code if isinstance(self.code, str) else f"class {self.code}")

    @property
    def is_named(self) -> bool:
        """Whether the name says more than the code."""
        return self.name != ClassDefinition(self.code).name

    @property
    def means_no_label(self) -> bool:
        return self._word in NO_LABEL_NAMES

    @property
    def means_background(self) -> bool:
        return self._word in BACKGROUND_NAMES

    @property
    def _word(self) -> str:
        return "".join(filter(str.isalnum, self.name.casefold()))

    def __str__(self) -> str:
        return f"{self.name} ({self.code})" if self.is_named else str(self.code)


def hex_color(color: str) -> str:
    """Convert any colour that Pillow knows to #rrggbb. Raise `ValueError` for others."""
    return "#" + bytes(ImageColor.getrgb(color)[:3]).hex()


def with_code(code: Code, known: Sequence[ClassDefinition]) -> ClassDefinition | None:
    """Return the one class in `known` with this code, or None. A number also matches text such as "01"."""
    wanted, number = comparable(code), as_number(code)
    same = [entry for entry in known if comparable(entry.code) == wanted]
    if not same and number is not None:
        same = [entry for entry in known if type(entry.code) is not type(code) and as_number(entry.code) == number]
    return same[0] if len(same) == 1 else None


def match_classes(
    found: Sequence[ClassDefinition], known: Sequence[ClassDefinition], source: str
) -> list[ClassDefinition]:
    """Match each class `found` in the file `source` to one of `known`: by name if both have one, or else by code."""
    by_name = {comparable(entry.name): entry for entry in known} | {entry.name: entry for entry in known}

    def match(entry: ClassDefinition) -> ClassDefinition | None:
        same_name = by_name.get(entry.name) or by_name.get(comparable(entry.name))
        same_code = with_code(entry.code, known)
        if not entry.is_named:
            return same_code or same_name
        return same_name or (same_code if same_code and not same_code.is_named else None)

    matches = [match(entry) for entry in found]
    if unmatched := [entry for entry, matched in zip(found, matches, strict=True) if not matched]:
        raise BadInput(
            f"{source} has the classes {_listed(unmatched)}, which are not among {_listed(known)}. "
            "Give a table of classes that has each code with its name, spelt as in the model if there is one."
        )
    return [matched for matched in matches if matched]


def _listed(classes: Sequence[ClassDefinition]) -> str:
    return ", ".join(map(str, classes[:20])) + (", ..." if len(classes) > 20 else "")
