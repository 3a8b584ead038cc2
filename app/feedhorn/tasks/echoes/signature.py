"""An echo model's tensors in the Open Inference Protocol.

The protocol has no complex type, so each input's last axis holds a real and an imaginary part.
"""

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.writers.encoding import npz_bytes
from feedhorn.tasks.tensors import CLASS_OUTPUTS, Signature, Tensor, Tensors, check_count, class_tensors


def _requests(tensors: Tensors) -> list[list[BufferFile]]:
    """Make one request of all the echoes, each as an .npz file."""
    first, *others = tensors.values()
    if any(len(batch) != len(first) for batch in others):
        raise BadInput("wideband and narrowband hold different numbers of echoes.")
    check_count("The request", first)
    batches = {name: _as_complex(pairs) for name, pairs in tensors.items()}
    files = []
    for index in range(len(first)):
        content = npz_bytes(**{name: batch[index] for name, batch in batches.items()})
        files.append(BufferFile(f"echo {index}", [content]))
    return [files]


def _as_complex(pairs: Array) -> Array:
    return pairs.astype(np.float32, copy=False).view(np.complex64)[..., 0]


SIGNATURE = Signature(
    inputs=(Tensor("wideband", "FP32", (-1, -1, -1, 2)), Tensor("narrowband", "FP32", (-1, -1, 2))),
    outputs=CLASS_OUTPUTS,
    requests=_requests,
    answer=class_tensors,
)
