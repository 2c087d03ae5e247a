"""Built-in pseudo-random functions. They read no codon: the result depends only on the arguments."""

from functools import lru_cache
from typing import Any

from .arithmetic import Number
from .definition import define_functions

MASK = 2**32 - 1
# Odd constants with well-mixed bits, small enough that products fit in NumPy's 64-bit integers.
X_PRIME, Y_PRIME, Z_PRIME, HASH_MULTIPLIER = 0x27D4EB2F, 0x165667B1, 0x3C6EF35F, 0x45D9F3B
OUTPUT_SCALE = 1.6  # scales interpolated gradients, which seldom exceed ±0.6, to about ±1


def hash_bits(bits: Any) -> Any:
    """Return a 32-bit hash of the integer `bits`, or of each element of an array."""
    bits = bits & MASK
    bits = (bits ^ bits >> 16) * HASH_MULTIPLIER & MASK
    bits = (bits ^ bits >> 16) * HASH_MULTIPLIER & MASK
    return bits ^ bits >> 16


def _to_uint32(number: Number) -> Any:
    return (int(number) if isinstance(number, float) else number.astype("int64")) & MASK


def hash_to_fraction(key: Number, *keys: Number) -> Number:
    """Hash `key` and `keys` to a uniformly distributed number in [0, 1)."""
    try:
        return _cached_random(key, *keys)
    except TypeError:  # arrays cannot be keys of a cache
        return _compute_random(key, *keys)


def _compute_random(*keys: Number) -> Number:
    bits = X_PRIME
    for key in keys:
        bits = hash_bits(bits + _to_uint32(key * 1024 // 1))
    return bits / 2**32


def sample_noise(x: Number, y: Number = 0.0, z: Number = 0.0) -> Number:
    """Return smooth 3D gradient noise at (`x`, `y`, `z`): about -1 to 1, with a wavelength of about 1."""
    try:
        return _cached_noise(x, y, z)
    except TypeError:
        return _compute_noise(x, y, z)


def _compute_noise(x: Number, y: Number, z: Number) -> Number:
    column, row, layer = x // 1, y // 1, z // 1
    u, v = x - column, y - row
    corner = (
        _to_uint32(column) * X_PRIME % 2**32 + _to_uint32(row) * Y_PRIME % 2**32 + _to_uint32(layer) * Z_PRIME
    )
    lower_layer = _interpolate_layer(corner, u, v)
    if isinstance(z, float) and z == layer:
        return lower_layer
    weight = _fade(z - layer)
    return (lower_layer + (_interpolate_layer(corner + Z_PRIME, u, v) - lower_layer) * weight) / (
        1 - 2 * weight * (1 - weight)
    ) ** 0.5


# The offspring of one design make mostly the same calls.
_cached_noise, _cached_random = lru_cache(8192)(_compute_noise), lru_cache(8192)(_compute_random)


def _interpolate_layer(corner: Any, u: Number, v: Number) -> Number:
    """Return 2D noise at the position (`u`, `v`) in the lattice cell whose hash input is `corner`."""
    x_weight = _fade(u)
    top, bottom = _evaluate_gradient(corner, u, v), _evaluate_gradient(corner + Y_PRIME, u, v - 1)
    top = top + (_evaluate_gradient(corner + X_PRIME, u - 1, v) - top) * x_weight
    bottom = bottom + (_evaluate_gradient(corner + X_PRIME + Y_PRIME, u - 1, v - 1) - bottom) * x_weight
    return (top + (bottom - top) * _fade(v)) * OUTPUT_SCALE


def _evaluate_gradient(corner: Any, u: Number, v: Number) -> Number:
    bits = hash_bits(corner)
    # A small constant term hides the lattice, at whose points pure gradient noise is always 0.
    return (
        ((bits & 1023) / 512 - 1) * u + ((bits >> 10 & 1023) / 512 - 1) * v + ((bits >> 20) / 2048 - 1) * 0.25
    )


def _fade(t: Number) -> Number:
    """Apply Perlin's quintic fade curve to `t`."""
    return t * t * t * (t * (t * 6 - 15) + 10)


FUNCTIONS = define_functions({"random": hash_to_fraction, "noise": sample_noise})
