"""Two-dimensional variational mode decomposition (Dragomiretskiy and Zosso 2015).

A real mode's spectrum is its own conjugate mirrored, so the sweeps work on the half that `rfft2` keeps, and need no
transform between them: the half-plane mask becomes the choice of the nearer of a centre and its mirror image.
"""

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import reordering_kernel


def decompose(
    image: Floats, modes: int, alpha: float, sweeps: int, tau: float = 0.0, hold_first: bool = True
) -> tuple[Floats, Floats]:
    """Return an image's modes, and their centres as (down, across) in cycles per pixel.

    `alpha` narrows each mode's band. With `tau` above 0 the modes are driven to add up to the image. `hold_first` keeps
    the first mode's centre at zero.
    """
    height, width = image.shape
    spectrum = np.fft.rfft2(image.astype(np.float32, copy=False))
    down, across = np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width), indexing="ij")
    multiplicity = np.where((across == 0) | (across == 0.5), 1, 2)  # how often each bin occurs in the full spectrum
    free = modes - hold_first
    angles = np.pi * np.arange(hold_first, modes) / max(free, 1)
    centres = np.zeros((modes, 2), np.float32)
    centres[modes - free :] = 0.25 * np.stack([np.sin(angles), np.cos(angles)], axis=1)
    grid = np.stack([down, across, multiplicity], dtype=np.float32).reshape(3, -1)
    parts = np.stack([spectrum.real, spectrum.imag], dtype=np.float32).reshape(2, -1)
    found = _sweep(parts, grid, centres, np.float32(alpha), np.float32(tau), sweeps, hold_first)
    spectra = (found[:, 0] + 1j * found[:, 1]).reshape(modes, *spectrum.shape)
    return np.fft.irfft2(spectra, image.shape).astype(np.float32, copy=False), centres


@reordering_kernel
def _sweep(
    spectrum: Floats, grid: Floats, centres: Floats, alpha: np.float32, tau: np.float32, sweeps: int, hold_first: bool
) -> Array:
    """Run the ADMM iterations, return the modes' spectra, and update `centres` in place.

    Each spectrum is a real and an imaginary row, so that the loops vectorize.
    """
    down, across, multiplicity = grid[0], grid[1], grid[2]
    modes = np.zeros((len(centres), *spectrum.shape), np.float32)
    residual, multiplier = spectrum.copy(), np.zeros_like(spectrum)  # `multiplier` is the Lagrange multiplier
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    gain, side = np.empty_like(down), np.empty_like(down)
    for _ in range(sweeps):
        for k in range(len(centres)):
            centre_down, centre_across = centres[k, 0], centres[k, 1]
            for i in range(len(gain)):
                side[i] = np.sign(down[i] * centre_down + across[i] * centre_across)
                nearer = one if side[i] >= 0 else -one
                dy, dx = nearer * down[i] - centre_down, nearer * across[i] - centre_across
                gain[i] = one / (one + alpha * (dy * dy + dx * dx))
            total = sum_down = sum_across = zero
            for part in range(2):
                mode, left, pull = modes[k, part], residual[part], multiplier[part]
                for i in range(len(gain)):
                    unexplained = left[i] + mode[i]
                    value = gain[i] * (unexplained - half * pull[i])
                    mode[i], left[i] = value, unexplained - value
                    power = multiplicity[i] * (one + abs(side[i])) * value * value  # halved on the mask's edge
                    total += power
                    sum_down += power * side[i] * down[i]
                    sum_across += power * side[i] * across[i]
            if total > 0 and not (hold_first and k == 0):
                scale = (one if sum_down >= 0 else -one) / total
                centres[k, 0], centres[k, 1] = scale * sum_down, scale * sum_across
        multiplier -= tau * residual
    return modes
