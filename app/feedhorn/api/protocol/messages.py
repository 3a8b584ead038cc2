"""Decodes an inference request to arrays, and encodes arrays as its response."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from fastapi import Response
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from feedhorn.api.protocol.json_arrays import cut_arrays, read_array, write_array
from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.errors import BadInput, BadRequest, TooLarge, explain
from feedhorn.tasks.tensors import Signature, Tensor, Tensors

LENGTH_HEADER = "inference-header-content-length"
MAX_JSON_BYTES = 2**26
JSON_BYTES = 6  # the memory that parsing takes for each byte of JSON
VERSION = "1"  # a name has one model at a time
DATATYPES = {
    f"{name}{8 * size}": np.dtype(f"<{kind}{size}")
    for name, kind, sizes in (("UINT", "u", (1, 2, 4, 8)), ("INT", "i", (1, 2, 4, 8)), ("FP", "f", (2, 4, 8)))
    for size in sizes
}

Parameters = dict[str, bool | int | float | str]


class RequestInput(BaseModel):
    name: str
    shape: list[NonNegativeInt] = Field(max_length=8)
    datatype: str
    parameters: Parameters | None = None
    data: list[Any] | None = None


class RequestOutput(BaseModel):
    name: str
    parameters: Parameters | None = None


class InferenceRequest(BaseModel):
    id: str | None = None
    parameters: Parameters | None = Field(None, description="Options of the model's own route, such as `scale`.")
    inputs: list[RequestInput] = Field(min_length=1, max_length=8)
    outputs: list[RequestOutput] | None = Field(None, max_length=8)

    @property
    def options(self) -> dict[str, str]:
        """The parameters that are options of the model's route, and not the protocol's own."""
        own = ("binary_data_output", "content_type", "priority", "timeout")
        return {name: str(value) for name, value in (self.parameters or {}).items() if name not in own}


def decode(body: memoryview, headers: Mapping[bytes, bytes], signature: Signature) -> tuple[InferenceRequest, Tensors]:
    """Parse a body of JSON followed by binary tensors, and check them against the signature."""
    stated = headers.get(LENGTH_HEADER.encode(), b"%d" % len(body))
    if not (stated.isdigit() and len(stated) < 20 and int(stated) <= len(body)):
        raise BadRequest("Inference-Header-Content-Length must be the length of the JSON that starts the body.")
    length = int(stated)
    if length > MAX_JSON_BYTES:
        raise TooLarge(f"The JSON is above the limit of {MAX_JSON_BYTES:,} bytes. Send the tensors as binary data.")
    need("JSON", JSON_BYTES * length)
    document, arrays = cut_arrays(body[:length])
    try:
        inference = InferenceRequest.model_validate_json(document.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise BadRequest(f"The body is not an inference request: {explain(error)[:500]}") from None
    tensors, rest = {}, body[length:]
    for given in inference.inputs:
        declared = _declared(given, signature.inputs)
        if declared.name in tensors:
            raise BadInput(f"The input {declared.name} is given twice.")
        tensors[declared.name], rest = _values(given, arrays, rest)
    if rest:
        raise BadRequest(f"The body has {len(rest):,} bytes more than the sum of its tensors' binary_data_size.")
    names = [tensor.name for tensor in signature.outputs]
    for wanted in inference.outputs or ():
        if wanted.name not in names or (wanted.parameters or {}).get("classification"):
            raise BadInput(f"The outputs are {', '.join(names)}. The classification extension is not supported.")
    return inference, tensors


def encode(
    model: str, inference: InferenceRequest, signature: Signature, tensors: Tensors, parameters: Parameters
) -> Response:
    datatypes = {tensor.name: tensor.datatype for tensor in signature.outputs}
    all_binary = (inference.parameters or {}).get("binary_data_output", False)
    outputs, binary = list[bytes](), list[bytes]()
    for wanted in inference.outputs or [RequestOutput(name=name) for name in datatypes]:
        values = tensors[wanted.name]
        need(f"output {wanted.name}", 4 * values.nbytes)
        output: dict[str, Any] = {"name": wanted.name, "datatype": datatypes[wanted.name], "shape": values.shape}
        if (wanted.parameters or {}).get("binary_data", all_binary):
            binary.append(_strings(values.tolist()) if values.dtype == object else values.tobytes())
            output["parameters"] = {"binary_data_size": len(binary[-1])}
            outputs += [b", ", json.dumps(output).encode()]
        elif 2 * values.size > MAX_JSON_BYTES:
            raise TooLarge(f"{wanted.name} is too large for JSON. Ask for it as binary data.")
        else:
            outputs += [b", ", _left_open(output, "data"), *write_array(values), b"}"]
    document: dict[str, Any] = {"model_name": model, "model_version": VERSION}
    if inference.id is not None:
        document["id"] = inference.id
    if parameters:
        document["parameters"] = parameters
    header = b"".join([_left_open(document, "outputs"), b"[", *outputs[1:], b"]}"])
    if not binary:
        return Response(header, media_type="application/json")
    return Response(b"".join([header, *binary]), 200, {LENGTH_HEADER: str(len(header))}, "application/octet-stream")


def _left_open(fields: Mapping[str, Any], key: str) -> bytes:
    """Encode `fields` as a JSON object that breaks off after one more key, for the caller to add its value."""
    return json.dumps({**fields, key: None}).removesuffix("null}").encode()


def _declared(given: RequestInput, inputs: Sequence[Tensor]) -> Tensor:
    """Find the model's input that `given` is for, and check its shape. A model's only input goes by any name."""
    declared = next((tensor for tensor in inputs if tensor.name == given.name or len(inputs) == 1), None)
    if not declared:
        raise BadInput(f"There is no input {given.name[:80]!r}. The inputs are {', '.join(t.name for t in inputs)}.")
    fits = all(size in (found, -1) for size, found in zip(declared.shape, given.shape, strict=False))
    if not (fits and len(given.shape) == len(declared.shape) and all(given.shape)):
        raise BadInput(f"{declared.name} has the shape {given.shape}, and must have {list(declared.shape)}, not empty.")
    if given.datatype not in DATATYPES:
        raise BadInput(f"{declared.name} must be {declared.datatype}, or of another type of number.")
    return declared


def _values(given: RequestInput, arrays: Mapping[str, memoryview], rest: memoryview) -> tuple[Array, memoryview]:
    """Return an input's values, from its array in the JSON or from the start of `rest`, and what is left of `rest`."""
    dtype, count = DATATYPES[given.datatype], math.prod(given.shape)
    if (size := (given.parameters or {}).get("binary_data_size")) is not None:
        needed = count * dtype.itemsize
        if size != needed or needed > len(rest):
            raise BadRequest(f"{given.name[:80]} takes {needed:,} bytes. Check its binary_data_size and the body.")
        return np.frombuffer(rest[:needed], dtype).reshape(given.shape), rest[needed:]
    text = arrays.get(str(given.data[0])) if given.data else None
    try:
        with np.errstate(over="ignore"):
            values = read_array(text, dtype) if text else np.array(given.data or [], dtype)
    except ValueError, TypeError, OverflowError:
        raise BadInput(f"The data of {given.name[:80]} are not all {given.datatype} values.") from None
    if values.size != count:
        raise BadInput(f"{given.name[:80]} has {values.size:,} values, and its shape needs {count:,}.")
    return values.reshape(given.shape), rest


def _strings(texts: Sequence[str]) -> bytes:
    """Encode a BYTES tensor, in which each string follows its length."""
    encoded = [text.encode() for text in texts]
    return b"".join(len(content).to_bytes(4, "little") + content for content in encoded)
