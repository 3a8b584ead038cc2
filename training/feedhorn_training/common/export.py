"""Exports a PyTorch network to ONNX, and checks the result on ONNX Runtime."""

import copy
import logging
import warnings
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_linear_bn_eval

from feedhorn.core.arrays import Array, Floats
from feedhorn.errors import BadBundle
from feedhorn.runtime.network import IR_VERSION, OPSET, Network

TOLERANCE = 1e-4  # relative to the largest output


def run_torch(network: nn.Module, batch: Floats) -> Floats:
    """Call a PyTorch network as the service calls an ONNX one."""
    device = next(chain(network.parameters(), network.buffers())).device
    with torch.inference_mode():
        output: Floats = network(torch.from_numpy(batch).to(device)).contiguous().cpu().numpy()
    return output


def export_onnx(network: nn.Module, example: Floats, dynamic_axes: Mapping[int, Any]) -> bytes:
    """Export a network that is on the CPU. `dynamic_axes` gives a `torch.export.Dim` for each variable input axis."""
    for name in ("torch.onnx", "torch.utils.flop_counter"):  # they warn of packages that no recipe needs
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about PyTorch's own internals
        program = torch.onnx.export(
            network.eval(),
            (torch.from_numpy(example),),
            input_names=["features"],
            output_names=["scores"],
            dynamic_shapes=(dict(dynamic_axes),),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    model.ir_version = IR_VERSION
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")  # stack traces, with the paths of the machine that trained
    _store_as_float16(graph)
    weights: bytes = model.SerializeToString()
    return weights


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """Stores as float16 the large tensors that lose nothing by it. ONNX Runtime widens them once, as it loads."""
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > 1000 and np.array_equal(values, to_half(values)):
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), stored))
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))


def to_half(values: Array) -> Floats:
    """Round to values that float16 holds exactly, so that an export stores them in half the space."""
    return values.astype(np.float16).astype(np.float32)


def fused_float16[Module: nn.Module](network: Module) -> Module:
    """A copy for export at half the size: each batch norm folded into the layer before it, and the weights rounded."""
    network = copy.deepcopy(network).eval()
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index, (layer, norm) in enumerate(list(pairwise(layers))):
            if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
                fuse: Any = fuse_linear_bn_eval if isinstance(layer, nn.Linear) else fuse_conv_bn_eval
                layers[index], layers[index + 1] = fuse(layer, norm), nn.Identity()
    return network.half().float()


def restored(network: nn.Module, weights: bytes) -> nn.Module:
    """`fused_float16(network)` with the weights of an exported bundle loaded into it, for fine-tuning."""
    stored = {
        tensor.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(weights).graph.initializer
    }
    network = fused_float16(network)
    if any(name not in stored or stored[name].shape != own.shape for name, own in network.state_dict().items()):
        raise BadBundle("The bundle to start from holds another network than this recipe's.")
    network.load_state_dict(stored, strict=False)
    return network


def check_onnx(weights: bytes, network: nn.Module, batches: Iterable[Floats]) -> float:
    """The largest difference from PyTorch, relative to the largest output. Past `TOLERANCE` it is an error."""
    exported = Network(weights)
    pairs = [(exported(batch), run_torch(network, batch)) for batch in batches]
    difference = float(np.max([np.abs(found - expected).max() / np.abs(expected).max() for found, expected in pairs]))
    if not difference <= TOLERANCE:
        raise BadBundle(f"The ONNX network differs from PyTorch's by {difference:.1e}, so no bundle was written.")
    return difference
