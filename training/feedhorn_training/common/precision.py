"""Mixed precision, on the devices where it is faster."""

from functools import cache

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """A context that multiplies in bfloat16 if the device has instructions for it. Emulated, it is far slower."""
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device))


@cache
def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
