"""Reads and adapts a network's graph for a GPU, on which a convolution is planned anew whenever its shape changes."""

import math

import onnx
from onnx import helper

from feedhorn.runtime.network import IR_VERSION, OPSET

ROW_WISE = {"Slice", "Conv", "Relu", "Add", "MaxPool"}  # the layers of a chip network's mirror pass


def with_steady_shapes(weights: bytes) -> bytes:
    """Return an equivalent network in which no convolution's batch size depends on the data.

    A chip network picks the rows of which it is unsure for a second pass. In the result that pass takes all rows, and
    they are picked after its pooling. Any other network is returned as it is.
    """
    model = onnx.load_model_from_string(weights)
    nodes, source = list(model.graph.node), model.graph.input[0].name
    pick = next((node for node in nodes if node.op_type == "GatherND" and node.input[0] == source), None)
    if pick is None:
        return weights
    picked, rows = {pick.output[0]}, pick.input[1]
    exits = []
    for index, node in enumerate(nodes):
        if picked.intersection(node.input):
            if node.op_type in ROW_WISE:
                picked.update(node.output)
            else:
                exits.append(index)
    if [nodes[index].op_type for index in exits] != ["ReduceMean"]:
        return weights
    pooling = nodes[exits[0]]
    pooled, pooling.output[0] = pooling.output[0], f"{pooling.output[0]}/all rows"
    pick.CopyFrom(helper.make_node("Identity", [source], pick.output))
    model.graph.node.insert(exits[0] + 1, helper.make_node("GatherND", [pooling.output[0], rows], [pooled]))
    del model.graph.value_info[:]
    content: bytes = model.SerializeToString()
    return content


def gains_by_batches(weights: bytes) -> bool:
    """Return whether batching speeds the network up.

    It does not if the network takes only one row, or has trees or an SVM, which run on the CPU and are slowed by
    padding.
    """
    graph = onnx.load_model_from_string(weights).graph
    takes_one = graph.input[0].type.tensor_type.shape.dim[0].dim_value == 1
    return not takes_one and all(node.domain != "ai.onnx.ml" for node in graph.node)


def activation_bytes(weights: bytes, row_shape: tuple[int, ...]) -> int:
    """Return the bytes of one row's input and of all its layers' outputs, as far as the graph gives their shapes."""
    model = onnx.load_model_from_string(weights)
    graph = model.graph
    graph.input[0].CopyFrom(helper.make_tensor_value_info(graph.input[0].name, onnx.TensorProto.FLOAT, (1, *row_shape)))
    del graph.value_info[:]
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = (value.type.tensor_type.shape.dim for value in (inferred.input[0], *inferred.value_info, *inferred.output))
    return 4 * sum(math.prod(axis.dim_value for axis in shape) for shape in shapes)


def one_convolution() -> bytes:
    """Return a tiny network that needs cuDNN on a GPU. It sums an input of shape (1, 1, 3, 3)."""
    kernel = helper.make_tensor("kernel", onnx.TensorProto.FLOAT, (1, 1, 3, 3), [1.0] * 9)
    given, total = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4) for name in ("x", "y"))
    graph = helper.make_graph([helper.make_node("Conv", ["x", "kernel"], ["y"])], "probe", [given], [total], [kernel])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    content: bytes = model.SerializeToString()
    return content
