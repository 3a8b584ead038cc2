"""Checks that an imported ONNX network is self-contained and safe to load, before ONNX Runtime sees it."""

from collections.abc import Iterator
from typing import Any

import onnx

from feedhorn.errors import BadBundle

STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
REFUSED_OPERATORS = ("Loop", "StringNormalizer")  # a loop may never end, and the other loads a locale by name


def check_network(weights: bytes) -> None:
    """Refuse tensors stored in external files, and non-standard operators, some of which load files."""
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
    """Yield a protobuf message and every message nested in it, such as subgraphs, functions and tensors."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(child)
