"""A chip model's tensors in the Open Inference Protocol."""

from feedhorn.io.sources.memory import BufferFile
from feedhorn.tasks.tensors import CLASS_OUTPUTS, Signature, Tensor, Tensors, class_tensors, npy_files


def _requests(tensors: Tensors) -> list[list[BufferFile]]:
    """Make one request of all the chips."""
    return [npy_files("chips", tensors["chips"])]


SIGNATURE = Signature(
    inputs=(Tensor("chips", "FP32", (-1, -1, -1)),), outputs=CLASS_OUTPUTS, requests=_requests, answer=class_tensors
)
