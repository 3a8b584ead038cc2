"""ONNX graphs for the PolSAR models that are fitted without PyTorch."""

from typing import Any

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.runtime.network import IR_VERSION, OPSET

STRIDE = 2
WINDOWS, SMOOTHING = (1, 5, 11, 21), 5  # in strides
HALO = STRIDE * (max(WINDOWS) // 2 + SMOOTHING // 2 + 2)
INPUT = "features"
LEAST_WEIGHT = np.array(0.01, np.float32)  # divides the sums of a window that has no data


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, channels: int) -> None:
        self._channels = channels
        self._nodes: list[tuple[str, list[str], dict[str, Any]]] = []
        self._constants: list[Array] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(value)
            names.append(value if isinstance(value, str) else f"constant{len(self._constants)}")
        self._nodes.append((operator, names, attributes))
        return f"node{len(self._nodes)}"

    def dense(self, maps: str, weights: Array, biases: Array) -> str:
        return self.add("Conv", maps, np.array(weights.T[..., None, None], np.float32), biases.astype(np.float32))

    def box(self, maps: str, channels: int, window: int) -> str:
        """Sums, down and then across."""
        for rows, columns in ((window, 1), (1, window)) if window > 1 else ():
            ones = np.ones((channels, 1, rows, columns), np.float32)
            maps = self.add("Conv", maps, ones, group=channels, pads=[rows // 2, columns // 2] * 2)
        return maps

    def channels(self, maps: str, start: int, stop: int) -> str:
        return self.add("Slice", maps, *(np.array([value], np.int64) for value in (start, stop, 1)))

    def serialised(self, output: str) -> bytes:
        from onnx import TensorProto, helper, numpy_helper  # slow to import, and seldom needed

        graph = helper.make_graph(
            [
                helper.make_node(operator, inputs, [f"node{number}"], **attributes)
                for number, (operator, inputs, attributes) in enumerate(self._nodes, 1)
            ],
            "feedhorn",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["tiles", self._channels, "rows", "columns"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["tiles", "scores", "down", "across"])],
            [numpy_helper.from_array(value, f"constant{number}") for number, value in enumerate(self._constants, 1)],
        )
        model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
        return bytes(model.SerializeToString())


def linear_graph(weights: Array, biases: Array) -> bytes:
    graph = _Graph(len(weights))
    return graph.serialised(graph.dense(INPUT, weights, biases))


def perceptron_graph(perceptron: Perceptron | None, channels: int) -> bytes:
    """Of `LogCoherence` features. Without a perceptron, it ends at the means that one would take."""
    graph, data = _Graph(channels), channels - 1
    coarse = graph.add("AveragePool", INPUT, kernel_shape=[STRIDE] * 2, strides=[STRIDE] * 2)
    means = [
        graph.add(
            "Div", graph.channels(sums, 0, data), graph.add("Max", graph.channels(sums, data, data + 1), LEAST_WEIGHT)
        )
        for sums in (graph.box(coarse, channels, window) for window in WINDOWS)
    ]
    rows = graph.add("Concat", *means, axis=1)
    if perceptron is None:
        return graph.serialised(rows)
    hidden = graph.add("Relu", graph.dense(rows, perceptron.first, perceptron.first_bias))
    shares = graph.add("Softmax", graph.dense(hidden, perceptron.second, perceptron.second_bias), axis=1)
    votes = graph.add("Mul", shares, graph.channels(coarse, data, data + 1))
    return graph.serialised(graph.box(votes, len(perceptron.second_bias), SMOOTHING))
