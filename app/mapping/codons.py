"""Sources of codons: a seed, a list, a random generator or a user's text."""

import hashlib
import struct
from collections.abc import Iterator, Sequence
from itertools import chain, count, cycle, repeat
from random import Random

from ..errors import InputError
from ..grammar.values import CODON_COUNT

SEED_BLOCK = struct.Struct("<32I")


def generate_seed_codons(seed: str) -> Iterator[int]:
    """Return the infinite codon stream of `seed`.

    Block n is SHAKE-128 of "n:seed", so no library upgrade can change the stream.
    """
    data = seed.encode(errors="surrogatepass")
    blocks = (hashlib.shake_128(b"%d:%b" % (index, data)).digest(SEED_BLOCK.size) for index in count())
    return chain.from_iterable(map(SEED_BLOCK.unpack, blocks))


def derive_batch_seed(seed: str, index: int) -> str:
    """Return the seed of the design at `index` in the batch of `seed`. Index 0 has `seed` itself."""
    return f"{seed}/{index}" if index else seed


def check_codons(codons: Sequence[int]) -> None:
    """Raise InputError unless all `codons` are unsigned 32-bit integers."""
    if codons and not (min(codons) >= 0 and max(codons) < CODON_COUNT):
        bound = "negative" if min(codons) < 0 else "too large"
        index = codons.index(min(codons) if min(codons) < 0 else max(codons))
        raise InputError(
            f"A codon is a whole number from 0 to {CODON_COUNT - 1}, but the one at index {index} is {bound}."
        )


def wrap_codons(codons: Sequence[int]) -> Iterator[int]:
    """Cycle through `codons` indefinitely. An empty chromosome reads as zeros."""
    return cycle(codons or [0])


def generate_random_codons(rng: Random) -> Iterator[int]:
    """Return an infinite stream of codons, each drawn from `rng` when it is read."""
    return map(rng.getrandbits, repeat(32))


def parse_codons(text: str) -> list[int]:
    """Parse `text` as integers separated by commas or spaces, optionally in square brackets."""
    try:
        return [int(token) for token in text.strip().strip("[]").replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"Codons are whole numbers separated by commas, as in 92,45,2, not {text!r:.60}."
        ) from None
