"""What all recipes share: the time budget, the closing report and the help."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from feedhorn.radar.accuracy import Confusion
from feedhorn_training.cli import COMMANDS
from feedhorn_training.common import loop
from feedhorn_training.common.muon import Muon
from feedhorn_training.common.report import confusion_report
from feedhorn_training.common.run import Schedule


@pytest.mark.parametrize(("step_seconds", "start", "count"), [(0.01, 0, 1000), (0.6, 0, 100), (0.6, 500, 50)])
def test_a_time_budget_leaves_out_steps_evenly(monkeypatch, step_seconds, start, count):
    steps = []
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: step_seconds * len(steps)))
    for step in loop.paced_steps(Schedule(1000, 1, 0.1, 0, minutes=1), start):
        steps.append(step)
    assert (steps[0], steps[-1]) == (start, 999)
    assert len(steps) == pytest.approx(count, abs=2)
    assert 1 <= np.diff(steps).min() <= np.diff(steps).max() <= 11


def test_the_report_names_the_worst_class_first():
    confusion = Confusion(("a", "b", "c", "d"), np.array([[9, 1, 0, 0], [1, 5, 0, 4], [0, 0, 3, 0], [0, 0, 0, 0]]))
    assert confusion_report(confusion).splitlines()[1:] == [
        "  b: 5 of 10 right, 4 taken for d, 1 taken for a",
        "  a: 9 of 10 right, 1 taken for b",
    ]


def test_the_help_needs_no_torch():
    code = "import sys; sys.modules['torch'] = None; from feedhorn_training.cli import main; main(['--help'])"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert all(f"\n  {name} " in output for name in COMMANDS)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_moves_a_matrix_as_pytorchs_does(shape):
    torch.manual_seed(0)
    start, gradients = torch.randn(shape), torch.randn(4, *shape)
    moves = []
    for kind in (Muon, torch.optim.Muon):
        matrix = start.clone()
        optimizer = kind([matrix], weight_decay=0.1)
        for gradient in gradients:
            matrix.grad = gradient
            optimizer.step()
        moves.append(matrix - start)
    assert (moves[0] - moves[1]).norm() < 0.03 * moves[1].norm()
