"""Checks that an ONNX network from elsewhere holds all that it needs, before ONNX Runtime sees it."""

from collections.abc import Iterator
from typing import Any

import onnx

from feedhorn.errors import BadBundle

STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
REFUSED_OPERATORS = ("Loop", "StringNormalizer")  # one may never end, and the other loads a locale by its name


def check_network(weights: bytes) -> None:
    """Refuse tensors that lie in other files, and operators beyond the standard, some of which load files."""
    if weights[4:8] == b"ORTM":  # ONNX Runtime would read it in its own format, whatever else it parses as
        raise BadBundle("Its network is in ONNX Runtime's own format, and not ONNX.")
    for part in _parts(onnx.load_model_from_string(weights)):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise BadBundle(f"Its network keeps the tensor {part.name!r} in another file, as external data.")
        if isinstance(part, onnx.NodeProto):
            if part.domain not in STANDARD_DOMAINS:
                raise BadBundle(f"Its network has an operator of the domain {part.domain!r}, which is not standard.")
            if part.op_type in REFUSED_OPERATORS:
                raise BadBundle(f"Its network has the operator {part.op_type}, which an imported one may not use.")


def _parts(message: Any) -> Iterator[Any]:
    """The message and all those within it: subgraphs, functions, attributes and sparse tensors too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(child)
