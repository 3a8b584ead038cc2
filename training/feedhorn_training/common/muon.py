"""The Muon optimiser. PyTorch's own always multiplies in bfloat16, which takes 20 times as long on many CPUs."""

import math

import torch
from torch import Tensor
from torch.optim import Optimizer

from feedhorn_training.common.precision import mixed_precision

MOMENTUM = 0.95
ITERATIONS, COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)


class Muon(Optimizer):
    """Moves each matrix along its Nesterov momentum, with all singular values brought near 1."""

    def __init__(self, matrices: list[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.001, "weight_decay": weight_decay})

    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
            rows, columns = matrix.shape
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-group["lr"] * math.sqrt(max(rows / columns, 1)))


def _orthogonalised(matrix: Tensor) -> Tensor:
    """A quintic Newton-Schulz iteration towards the nearest matrix with orthonormal rows or columns."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision(matrix.device):
        for _ in range(ITERATIONS):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
