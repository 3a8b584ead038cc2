"""The training loop of all recipes: schedule, precision, progress, checkpoints and resume."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from feedhorn.bundles.writing import Destination
from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput, DeviceUnavailable
from feedhorn_training.common.optimizers import Optimizers
from feedhorn_training.common.precision import mixed_precision
from feedhorn_training.common.run import Run, Schedule

CHECKPOINTS = 20  # how many times a run saves and validates

BatchLoss = Callable[[np.random.Generator], Tensor]


def choose_device(request: str) -> torch.device:
    if request == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(request)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        reason = "it is a build without CUDA" if torch.version.cuda is None else "it finds no such GPU or no driver"
        raise DeviceUnavailable(f"PyTorch cannot use {request}: {reason}.")
    return device


def fit(
    network: nn.Module,
    batch_loss: BatchLoss,
    validate: Callable[[], float | None],
    run: Run,
    inputs: Iterable[Array],
) -> None:
    """Train `network`, going on from the checkpoint of a run with the same schedule and `inputs`.

    Each step's generator comes from the seed and the step alone, so a resumed run ends as an unbroken one would.
    """
    device, schedule, checkpoint = run.device, run.schedule, run.destination.checkpoint
    run_id = _fingerprint(schedule, inputs)
    optimizer = Optimizers(network, schedule)
    start = _resume(network, optimizer, run.destination, run_id)
    checkpoint_every = math.ceil(schedule.steps / CHECKPOINTS)
    saved, taken = start, start
    with tqdm(desc=f"Training on {device}", total=schedule.steps, initial=start, disable=None) as progress:
        for step in paced_steps(schedule, start):
            loss = _step(network, batch_loss, optimizer, schedule, device, step)
            progress.update(step + 1 - progress.n)
            taken += 1
            if (step + 1) // checkpoint_every > saved // checkpoint_every or step + 1 == schedule.steps:
                if not loss.isfinite():
                    raise BadInput("Training diverged. Start again with --overwrite and a lower --learning-rate.")
                saved = step + 1
                _save(network, optimizer, saved, checkpoint, run_id)
                network.eval()
                accuracy = validate()
                status = f"loss {loss.item():.3g}" + ("" if accuracy is None else f", validation {accuracy:.1%}")
                progress.set_postfix_str(status)
                if progress.disable:  # not on a terminal
                    click.echo(f"Step {saved} of {schedule.steps} on {device}: {status}", err=True)
    if taken < schedule.steps:
        click.echo(f"To keep to --minutes, {schedule.steps - taken} of {schedule.steps} steps were left out.", err=True)
    network.eval()


def paced_steps(schedule: Schedule, start: int = 0) -> Iterator[int]:
    """The steps to take. Under a time budget, those that fall behind the clock are left out, but never the last.

    The learning rate therefore runs through its whole schedule, however few steps there is time for.
    """
    if schedule.minutes is None or start >= schedule.steps - 1:
        yield from range(start, schedule.steps)
        return
    yield start  # the first step compiles code, and is not timed
    step, began, per_second = start, time.monotonic(), schedule.steps / (60 * schedule.minutes)
    while step < schedule.steps - 1:
        due = start + int(per_second * (time.monotonic() - began))
        step = min(max(step + 1, due), schedule.steps - 1)
        yield step


def fit_briefly(network: nn.Module, batch_loss: BatchLoss, schedule: Schedule, device: torch.device) -> None:
    """Train without checkpoints or validation, for a stage that is too short to need them."""
    optimizer = Optimizers(network, schedule)
    for step in tqdm(paced_steps(schedule), f"Training on {device}", schedule.steps, leave=False, disable=None):
        _step(network, batch_loss, optimizer, schedule, device, step)
    network.eval()


def _step(
    network: nn.Module,
    batch_loss: BatchLoss,
    optimizer: Optimizers,
    schedule: Schedule,
    device: torch.device,
    step: int,
) -> Tensor:
    network.train()
    with mixed_precision(device):
        loss = batch_loss(np.random.default_rng([schedule.seed, step]))
    optimizer.step(loss, step)
    return loss


def _fingerprint(schedule: Schedule, inputs: Iterable[Array]) -> str:
    digest = hashlib.sha256(repr(replace(schedule, minutes=None)).encode())
    for array in inputs:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _save(network: nn.Module, optimizer: Optimizers, step: int, checkpoint: Path, run_id: str) -> None:
    partial = checkpoint.with_name(checkpoint.name + ".part")
    state = {"run": run_id, "step": step, "network": network.state_dict(), "optimizer": optimizer.state_dict()}
    torch.save(state, partial)
    partial.replace(checkpoint)


def _resume(network: nn.Module, optimizer: Optimizers, destination: Destination, run_id: str) -> int:
    checkpoint = destination.checkpoint
    if not checkpoint.exists():
        return 0
    state = torch.load(checkpoint, "cpu", weights_only=True)
    if state["run"] != run_id:
        if destination.overwrite:
            return 0
        raise BadInput(
            f"{checkpoint} is from a run with other data or options. "
            "Repeat that command to resume it, choose another --name, or start anew with --overwrite."
        )
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    tqdm.write(f"Resuming from step {state['step']}.")
    return int(state["step"])
