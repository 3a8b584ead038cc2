"""ONNX graphs for the scene models that are fitted without PyTorch."""

from collections.abc import Sequence

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.runtime.network import IR_VERSION, OPSET


def dense_graph(layers: Sequence[tuple[Array, Array]]) -> bytes:
    """Build a network that applies dense layers to each pixel, with a ReLU between them.

    Each layer is a pair of (inputs, outputs) weights and their biases.
    """
    from onnx import TensorProto, helper, numpy_helper  # slow to import, and seldom needed

    nodes, constants, latest = [], [], "features"
    for number, (weights, biases) in enumerate(layers):
        if number:
            nodes.append(helper.make_node("Relu", [latest], [f"hidden{number}"]))
            latest = f"hidden{number}"
        constants += [
            numpy_helper.from_array(np.array(weights.T[..., None, None], np.float32), f"weights{number}"),
            numpy_helper.from_array(biases.astype(np.float32), f"biases{number}"),
        ]
        inputs, latest = [latest, f"weights{number}", f"biases{number}"], f"scores{number}"
        nodes.append(helper.make_node("Conv", inputs, [latest]))
    graph = helper.make_graph(
        nodes,
        "feedhorn",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["tiles", len(layers[0][0]), "rows", "columns"])],
        [helper.make_tensor_value_info(latest, TensorProto.FLOAT, ["tiles", len(layers[-1][1]), "rows", "columns"])],
        constants,
    )
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    return bytes(model.SerializeToString())
