"""Stops a training run as a user would."""

from unittest import mock

from feedhorn_training.common import loop


def interrupted_after(last_step):
    """A context in which training ends by Ctrl-C once the checkpoint of `last_step` is saved."""
    save = loop._save

    def save_then_stop(network, optimizer, step, *rest):
        save(network, optimizer, step, *rest)
        if step == last_step:
            raise KeyboardInterrupt

    return mock.patch.object(loop, "_save", save_then_stop)
