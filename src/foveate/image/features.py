"""Colour and orientation features of one pyramid level."""

from functools import lru_cache

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import Shape
from foveate.image.map_operations import taper

# Features are of the order of 1 and a grey level is 0.004: less contrast than this is rounding.
FLAT = 1e-4

# The light that GBVS's reference monitor gives for red, green and blue.
_MONITOR_ENTRIES = [0, 32, 64, 96, 128, 160, 192, 224, 255]
_MONITOR_LIGHT = [
    [0.0249, 0.0293, 0.0566, 0.1387, 0.2940, 0.4929, 0.6536, 0.7935, 1],
    [0.0077, 0.0124, 0.0444, 0.1350, 0.2998, 0.5010, 0.6653, 0.8024, 1],
    [0.0423, 0.0469, 0.0835, 0.1782, 0.3452, 0.5286, 0.6769, 0.8165, 1],
]
_LINEAR = np.array(
    [np.interp(np.arange(256), _MONITOR_ENTRIES, light) for light in _MONITOR_LIGHT], np.float32
)
_DKL = np.array(
    [[0.4134, 1.3425, 0.2604], [0.6334, -0.3702, -0.2656], [-0.1708, -0.5278, 0.6956]], np.float32
)
_GABOR_RADIUS = 13


def dkl_colour(rgb: Floats) -> Floats:
    """Luminance, red-green and blue-yellow (Derrington, Krauskopf and Lennie 1984)."""
    # The margin keeps a whole-numbered level in one entry despite rounding in the pyramid.
    entries = (np.ceil(255 * rgb - 1e-3).clip(1, 255) - 1).astype(np.intp)
    linear = np.stack([table.take(plane) for table, plane in zip(_LINEAR, entries, strict=True)])
    return np.tensordot(_DKL, linear, 1)


def opponent_colour(intensity: Floats, rgb: Floats) -> Floats:
    """Blue-yellow and red-green contrast, as in the Itti-Koch model."""
    red, green, blue = rgb
    contrast = np.abs(np.stack([blue - np.minimum(red, green), red - green]))
    return np.asarray(contrast / np.where(intensity > 0, intensity, np.float32(1)))


def orientation(intensity: Floats) -> Floats:
    """Gabor energy at 0, 45, 90 and 135 degrees."""
    rows, columns = intensity.shape
    reach = 2 * _GABOR_RADIUS
    shape = cv2.getOptimalDFTSize(rows + reach), cv2.getOptimalDFTSize(columns + reach)
    below, right = shape[0] - rows - _GABOR_RADIUS, shape[1] - columns - _GABOR_RADIUS
    padded = cv2.copyMakeBorder(
        intensity - intensity.mean(), _GABOR_RADIUS, below, _GABOR_RADIUS, right,
        cv2.BORDER_REPLICATE,
    )  # fmt: skip
    spectrum = cv2.dft(padded)
    energy = np.zeros((4, rows, columns), np.float32)
    for n, kernel in enumerate(_gabor_spectra(shape)):
        response = cv2.idft(cv2.mulSpectrums(spectrum, kernel, 0), flags=cv2.DFT_REAL_OUTPUT)
        energy[n // 2] += np.abs(response[reach : reach + rows, reach : reach + columns])
    return taper(energy, _GABOR_RADIUS)


@lru_cache(maxsize=12)
def _gabor_spectra(shape: Shape) -> list[np.ndarray]:
    """An even and an odd kernel for each angle, scaled for an inverse transform."""
    y, x = np.mgrid[-_GABOR_RADIUS : _GABOR_RADIUS + 1, -_GABOR_RADIUS : _GABOR_RADIUS + 1]
    spectra = []
    for theta in np.radians([0, 45, 90, 135]):
        u, v = y * np.cos(theta) - x * np.sin(theta), y * np.sin(theta) + x * np.cos(theta)
        for phase in (0, np.pi / 2):
            kernel = np.cos(2 * u + phase) * np.exp(-u * u / 8 - v * v / 32)
            kernel -= kernel.mean()
            padded = np.zeros(shape, np.float32)
            padded[: len(kernel), : len(kernel)] = kernel / np.linalg.norm(kernel) / padded.size
            spectra.append(cv2.dft(padded))
    return spectra
