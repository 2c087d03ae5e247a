"""Converts pixels to sRGB from CICP code points (ITU-T H.273) or from PNG gAMA and cHRM."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

type Chromaticities = tuple[float, ...]  # x and y of white, red, green and blue, as in a cHRM chunk

_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_SRGB = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_CICP_PRIMARIES: dict[int, Chromaticities] = {
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    10: (1 / 3, 1 / 3, 1, 0, 0, 1, 0, 0),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
# A number is an exponent, and a string is a ColorAide space. Other curves, such as BT.709's, count as sRGB.
_CICP_TRANSFERS: dict[int, float | str] = {4: 2.2, 5: 2.8, 8: 1, 16: "rec2100-pq", 17: 2.6, 18: "rec2100-hlg"}
_HLG_SYSTEM_GAMMA = 1.2  # of the 1,000 cd/m² reference display
_HIGHLIGHT_KNEE = 0.85  # of reference white. HDR values below it are not compressed
_OUTPUT_TABLE_SIZE = 8_192


@dataclass(frozen=True)
class ColourEncoding:
    """The primaries, transfer function and signal range of an image. The default is sRGB."""

    chromaticities: Chromaticities = _SRGB
    transfer: float | str = "srgb"
    is_full_range: bool = True

    @classmethod
    def from_cicp(cls, primaries: int, transfer: int, is_full_range: bool = True) -> ColourEncoding:
        """Return the encoding for CICP code points. Unspecified and reserved values mean sRGB."""
        return cls(
            _CICP_PRIMARIES.get(primaries, _SRGB), _CICP_TRANSFERS.get(transfer, "srgb"), is_full_range
        )

    @classmethod
    def from_png_info(cls, info: Mapping[Any, Any]) -> ColourEncoding:
        """Return the encoding for Pillow's PNG `info`. Gamma 1/2.2 and invalid values mean sRGB."""
        if "srgb" in info:
            return cls()
        gamma, chromaticities = info.get("gamma", 0), info.get("chromaticity", _SRGB)
        if np.allclose(chromaticities, _SRGB, atol=0.001) or not _are_valid_chromaticities(chromaticities):
            chromaticities = _SRGB
        return cls(
            chromaticities, 1 / gamma if 0.01 < gamma < 10 and abs(gamma - 1 / 2.2) > 0.005 else "srgb"
        )


def convert_to_srgb(image: Image.Image, encoding: ColourEncoding) -> Image.Image:
    """Convert the RGB `image` from `encoding` to sRGB.

    HDR reference white maps to sRGB white, minus any headroom that brighter highlights need.
    """
    if encoding == ColourEncoding():
        return image
    from coloraide import cat
    from coloraide.spaces import srgb, srgb_linear

    signal = np.arange(256) / 255 if encoding.is_full_range else ((np.arange(256) - 16) / 219).clip(0, 1)
    linear = np.array(_get_linearisation(encoding.transfer)(signal.tolist()), np.float32)[np.asarray(image)]
    to_xyz = _compute_xyz_matrix(encoding.chromaticities)
    if encoding.transfer == "rec2100-hlg":  # scene light to display light
        linear *= (linear @ to_xyz[1]).clip(0)[..., None] ** (_HLG_SYSTEM_GAMMA - 1)
    white_x, white_y = encoding.chromaticities[:2]
    adaptation = cat.calc_adaptation_matrices((white_x, white_y), _D65, cat.Bradford.MATRIX)
    linear = linear @ (np.array(srgb_linear.XYZ_TO_RGB) @ adaptation @ to_xyz).T.astype(np.float32)
    if encoding.transfer in ("rec2100-pq", "rec2100-hlg"):
        linear = _compress_highlights(linear)
    table = np.array(srgb.inverse_eotf_srgb(np.linspace(0, 1, _OUTPUT_TABLE_SIZE).tolist()))
    indexes = (linear.clip(0, 1) * (_OUTPUT_TABLE_SIZE - 1) + 0.5).astype(np.uint16)
    return Image.fromarray((table * 255 + 0.5).astype(np.uint8)[indexes])


def _get_linearisation(transfer: float | str) -> Callable[[list[float]], list[float]]:
    """Return a function from signal values to linear light, in which reference white is 1."""
    from coloraide import Color

    if isinstance(transfer, str):
        return Color.CS_MAP[transfer].to_base
    return lambda signal: [value**transfer for value in signal]


def _get_xyz_columns(chromaticities: Chromaticities) -> NDArray[np.float64]:
    x, y = np.reshape(chromaticities, (4, 2)).T
    return np.array([x, y, 1 - x - y], np.float64)


def _are_valid_chromaticities(chromaticities: Chromaticities) -> bool:
    """Return whether the primaries form a triangle that contains a visible white point."""
    columns = _get_xyz_columns(chromaticities)
    white, primaries = columns[:, 0], columns[:, 1:]
    if white.min() < 0.05 or abs(np.linalg.det(primaries)) < 1e-3:
        return False
    return bool(np.linalg.solve(primaries, white).min() > 0)


def _compute_xyz_matrix(chromaticities: Chromaticities) -> NDArray[np.float64]:
    columns = _get_xyz_columns(chromaticities)
    white, primaries = columns[:, 0] / columns[1, 0], columns[:, 1:]
    return np.asarray(primaries * np.linalg.solve(primaries, white), np.float64)


def _compress_highlights(linear: NDArray[np.float32]) -> NDArray[np.float32]:
    """Apply extended Reinhard tone mapping above the knee. It preserves hues and maps the peak to 1."""
    brightest = linear.max(axis=2, keepdims=True).clip(_HIGHLIGHT_KNEE)
    headroom = 1 - _HIGHLIGHT_KNEE
    excess = (brightest - _HIGHLIGHT_KNEE) / headroom
    compressed = excess * (1 + excess / max(1, excess.max()) ** 2) / (1 + excess)
    return np.asarray(linear * (_HIGHLIGHT_KNEE + headroom * compressed) / brightest, np.float32)
