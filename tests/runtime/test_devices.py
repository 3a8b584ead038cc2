"""A GPU that was asked for is used or its absence is an error."""

import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from feedhorn.api.server import claim_device
from feedhorn.cli import device_check
from feedhorn.errors import DeviceUnavailable
from feedhorn.runtime import devices
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.network import Network
from feedhorn.tasks.chips.classifier import classifier_of
from harness.servers import FEEDHORN
from tests.support.chips import CHIP_MODELS, simulated
from tests.support.commands import feedhorn
from tests.support.scenes import BUNDLE

HAS_GPU = select_devices("auto") != ["cpu"]
without_gpu = pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")


@without_gpu
def test_serving_on_cuda_fails_with_the_reason():
    result = subprocess.run([FEEDHORN, "serve", "--device", "cuda"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "onnxruntime-gpu" in result.stderr
    assert "Traceback" not in result.stderr


@without_gpu
def test_auto_says_what_it_got_and_why(caplog):
    with caplog.at_level(logging.INFO):
        assert select_devices("auto") == ["cpu"]
    assert "chose the CPU" in caplog.text


@without_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_never_falls_back_on_the_cpu():
    with pytest.raises(DeviceUnavailable, match="cuda:0 does not start"):
        Network(BUNDLE.weights(), "cuda:0")


@pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU that ONNX Runtime can use")
def test_cuda_agrees_with_the_cpu():
    batch = np.random.default_rng(0).standard_normal((1, 28, 128, 96), np.float32)
    on_gpu, on_cpu = (Network(BUNDLE.weights(), device)(batch) for device in ("cuda:0", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


@pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU that ONNX Runtime can use")
@pytest.mark.parametrize("name", CHIP_MODELS)
def test_cuda_agrees_with_the_cpu_on_chips(engine, name):
    classifier = classifier_of(engine.model(name))
    batch = np.stack([classifier.features(simulated(seed).astype(np.float32)) for seed in range(4)])
    on_gpu = Network(engine.catalog.get(name).weights(), "cuda:0")(batch)
    np.testing.assert_allclose(on_gpu, classifier.network(batch), atol=0.02)


@pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU that ONNX Runtime can use")
@pytest.mark.parametrize(("name", "shape"), [("echo-fusion", (3, 13_120)), ("isar-pix2pix", (1, 2, 256, 256))])
def test_cuda_agrees_with_the_cpu_on_echoes_and_isar(engine, name, shape):
    batch, weights = np.random.default_rng(0).random(shape, np.float32), engine.catalog.get(name).weights()
    np.testing.assert_allclose(Network(weights, "cuda:0")(batch), Network(weights)(batch), atol=0.01)


def test_the_probe_runs_a_convolution(monkeypatch):
    def without_cudnn(*_):
        raise RuntimeError("libcudnn.so.9 is missing.")

    devices._probe("cpu")
    monkeypatch.setattr(Network, "__call__", without_cudnn)
    with pytest.raises(DeviceUnavailable, match=r"libcudnn.*driver"):
        devices._probe("cpu")


def test_the_check_passes_on_the_cpu_and_fails_on_other_scores(monkeypatch):
    check = "check-device", "--device", "cpu", "--seconds", "0"
    report = feedhorn(*check, "mstar-robust", "clusters", "wishart-flevoland").stdout
    assert [line.split()[0] for line in report.splitlines()[2:]] == ["mstar-robust", "wishart-flevoland", "Passed."]
    monkeypatch.setattr(device_check, "device_batcher", lambda weights, _: lambda rows: -Network(weights)(rows))
    assert "disagrees" in feedhorn(*check, "mstar3-cnn", status=1).stdout


def test_a_replacement_worker_takes_the_gpu_that_fell_free(tmp_path):
    gpus = ["cuda:0", "cuda:1"]
    first, first_lock = claim_device(gpus, tmp_path)
    second, second_lock = claim_device(gpus, tmp_path)
    second_lock.release()
    third, third_lock = claim_device(gpus, tmp_path)
    assert [first, second, third] == ["cuda:0", "cuda:1", "cuda:1"]
    first_lock.release()
    third_lock.release()


@pytest.mark.parametrize("package", ["feedhorn", "feedhorn_training"])
def test_telemetry_is_off_before_onnx_runtime_can_load(package):
    check = f"import os, sys, {package}; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", check], env=environment, text=True) == "1 False\n"
