"""An ONNX network on one device."""

import re
from functools import cache

import numpy as np
import onnxruntime

from feedhorn.core.arrays import Floats
from feedhorn.core.memory import trimmers
from feedhorn.errors import BadBundle, DeviceUnavailable, OutOfDeviceMemory

CPU = "cpu"
CUDA_PROVIDER = "CUDAExecutionProvider"
OPSET, IR_VERSION = 18, 10  # the ONNX versions of the networks that this project writes
OUT_OF_MEMORY = re.compile("Failed to allocate memory|smaller than requested bytes|out of memory|_ALLOC_FAILED")
ERRORS_ONLY = 3  # on a GPU, ONNX Runtime's harmless warnings would come out in colour among the JSON log's lines

onnxruntime.set_default_logger_severity(ERRORS_ONLY)
# A memory arena never shrinks by itself, so all networks share one.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


def cuda_is_installed() -> bool:
    return CUDA_PROVIDER in onnxruntime.get_available_providers()


class Network:
    """A network with one input and one output.

    A call uses one thread and releases the GIL, so tiles run in parallel.
    """

    def __init__(self, weights: bytes, device: str = CPU) -> None:
        """Load the network on `device`, which is `cpu` or `cuda:N`."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would plan and keep a block of memory for each new tile shape
        options.add_session_config_entry("session.use_env_allocators", "1")
        self._session = _cpu_session(weights, options) if device == CPU else _cuda_session(weights, options, device)
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: Floats) -> Floats:
        try:
            output: Floats = self._session.run(None, {self._input: batch})[0]
        except Exception as error:
            if OUT_OF_MEMORY.search(str(error)):
                raise OutOfDeviceMemory("The device is out of memory. Try again shortly.") from error
            raise
        return output


def _shrink_arena() -> None:
    """Free the arena's unused blocks. ONNX Runtime does that only at the end of a run, so run a network on nothing."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    _identity().run(None, {"x": np.zeros(0, np.float32)}, options)


trimmers.append(_shrink_arena)


@cache
def _identity() -> onnxruntime.InferenceSession:
    from onnx.parser import parse_model  # slow to import

    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {OPSET}]>'
    model = parse_model(header + "identity (float[n] x) => (float[n] y) {y = Identity(x)}")
    return Network(model.SerializeToString())._session


def _cpu_session(weights: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise BadBundle(f"ONNX Runtime cannot load the network: {error}") from error


def _cuda_session(weights: bytes, options: onnxruntime.SessionOptions, device: str) -> onnxruntime.InferenceSession:
    """Open a session on a GPU, or raise an error. By itself, ONNX Runtime would warn and fall back on the CPU."""
    onnxruntime.preload_dlls()
    cuda_options = {
        "device_id": int(device.removeprefix("cuda:")),
        "cudnn_conv_algo_search": "HEURISTIC",  # the default searches anew for each tile shape
        "arena_extend_strategy": "kSameAsRequested",  # each network has an arena, and by default it doubles
        "use_tf32": 0,  # the CPU's precision
    }
    try:
        session = onnxruntime.InferenceSession(weights, options, [(CUDA_PROVIDER, cuda_options)], enable_fallback=0)
    except Exception as error:
        if OUT_OF_MEMORY.search(str(error)):
            raise OutOfDeviceMemory(f"{device} has no memory left for this model. Try again shortly.") from error
        raise DeviceUnavailable(f"{device} does not start: {error}") from error
    if CUDA_PROVIDER not in session.get_providers():
        raise DeviceUnavailable(
            f"{device} does not start: ONNX Runtime could not load its CUDA provider, and has logged why. "
            "It needs an NVIDIA driver and the CUDA and cuDNN versions that onnxruntime-gpu was built for."
        )
    return session
