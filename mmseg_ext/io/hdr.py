"""HDR video on an ordinary screen. FFmpeg's scaler either clips the highlights or dims white to 60%."""

import numpy as np

from ..ops.bands import row_bands

# FFmpeg's numbers for the transfer curves of ITU-R BT.2100.
PQ, HLG = 16, 18
# The light of white paper, after ITU-R BT.2408, and the peak of HLG's reference display, in cd/m2.
_WHITE, _HLG_PEAK = 203, 1000
# Light up to this share of white is kept, and the rest is compressed into what remains.
_KNEE = 0.6
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """uint8 BT.709 (H, W, 3) from uint16 BT.2020 (H, W, 3) on the curve PQ or HLG."""
    curve, shown = _linear_light(transfer), np.empty(signal.shape, np.uint8)
    for rows in row_bands(signal.shape):
        light = curve[signal[rows]]
        if transfer == HLG:  # It records the scene's light, to which a display adds contrast.
            light *= ((light @ _LUMINANCE) ** 0.2 * (_HLG_PEAK / _WHITE))[..., None]
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
        # One factor for the three channels keeps the hue.
        excess = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE)) - _KNEE
        light *= ((_KNEE + (1 - _KNEE) * excess / (excess + 1 - _KNEE)) / (_KNEE + excess))[..., None]
        shown[rows] = np.rint(255 * light ** (1 / 2.4))
    return shown


def _linear_light(transfer: int) -> np.ndarray:
    """For each 16-bit code: PQ's light as a share of white, or HLG's as a share of its peak."""
    code = np.linspace(0, 1, 65536, dtype=np.float32)
    if transfer == HLG:
        return np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    power = code ** (1 / 78.84375)
    return (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610) * (10000 / _WHITE)
