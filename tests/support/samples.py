"""Compares a reply with the output that a bundle stores for its sample."""

import io
import json

import numpy as np


def sample_options(bundle):
    return {"model": bundle.name, **({"format": "npy"} if bundle.manifest.sample.output.endswith(".npy") else {})}


def check_sample_reply(bundle, reply):
    stored = bundle.directory / bundle.manifest.sample.output
    if stored.suffix == ".npy":
        assert np.mean(np.load(io.BytesIO(reply)) == np.load(stored)) > 0.999
    else:
        [found], [expected] = (json.loads(content)["results"] for content in (reply, stored.read_bytes()))
        assert found["label"] == expected["label"]
        for name, probability in expected["probabilities"].items():
            assert abs(found["probabilities"][name] - probability) < 0.02  # another CPU can tip one tree of a forest
