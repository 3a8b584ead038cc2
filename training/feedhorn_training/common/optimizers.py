"""AdamW, with Muon for the convolutions if the schedule asks for it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from feedhorn_training.common.muon import Muon
from feedhorn_training.common.run import Schedule


class Optimizers:
    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self._network, self._schedule = network, schedule
        filters = [p for p in network.parameters() if schedule.muon_factor and p.ndim == 4 and p.shape[1] > 1]
        others = [p for p in network.parameters() if all(p is not other for other in filters)]
        self._matrices = [(weight, _as_matrix(weight)) for weight in filters]
        self._optimizers: list[Optimizer] = [AdamW(others, weight_decay=schedule.weight_decay, fused=True)]
        if filters:
            self._optimizers.append(Muon([matrix for _, matrix in self._matrices], weight_decay=schedule.weight_decay))

    def step(self, loss: Tensor, step: int) -> None:
        """Backpropagate `loss`, and update the weights at the learning rate of this step."""
        self._network.zero_grad()
        torch.autograd.backward(loss)
        for weight, matrix in self._matrices:
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for optimizer, factor in zip(self._optimizers, (1, self._schedule.muon_factor), strict=False):
            optimizer.param_groups[0]["lr"] = factor * self._schedule.rate_at(step)
            optimizer.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._optimizers]

    def load_state_dict(self, states: Sequence[dict[str, Any]]) -> None:
        for optimizer, state in zip(self._optimizers, states, strict=True):
            optimizer.load_state_dict(state)


def _as_matrix(filters: Tensor) -> Tensor:
    """A view of the filters with one row each, in either memory format. Muon takes only matrices."""
    width = filters[0].numel()
    return filters.detach().as_strided((len(filters), width), (width, 1))
