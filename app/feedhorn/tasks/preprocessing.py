"""Converts between a manifest's preprocessing and the dataclass in `feedhorn.radar` that computes it."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Protocol

from pydantic import TypeAdapter, ValidationError

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Preprocessing
from feedhorn.errors import BadBundle, explain


class Named(Protocol):
    name: ClassVar[str]


def load_features[Features: Named](bundle: Bundle, kinds: Sequence[type[Features]]) -> Features:
    stated, by_name = bundle.manifest.preprocessing, {kind.name: kind for kind in kinds}
    if stated.name not in by_name:
        raise BadBundle(f"{bundle.name} must state one of these preprocessings: {', '.join(by_name)}.")
    try:
        features: Features = _adapter(by_name[stated.name]).validate_python(stated.parameters)
    except ValidationError as error:
        raise BadBundle(f"The preprocessing of {bundle.name} is not valid: {explain(error)}") from error
    return features


def describe_features(features: Named) -> Preprocessing:
    return Preprocessing(name=features.name, parameters=_adapter(type(features)).dump_python(features, mode="json"))


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
