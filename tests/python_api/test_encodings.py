"""The chromosome encodings: decoding, evolving and validation."""

from itertools import product

import pytest
from svgarden import Bits, Floats, Gray, Indexes, Integers, Permutation, Search, SvgardenError, evolve


def test_each_encoding_decodes_the_same_codons():
    codons = [92, 45, 2]
    assert Bits(3).map(codons) == [0, 1, 0]
    assert Gray(1, bits=3).map(codons) == [3]
    assert Integers(3, -5, 4).map(codons) == [-3, 0, -3]
    assert Integers(2, 7, 7).map(codons) == [7, 7]
    assert Indexes(3, "abc").map(codons) == ["c", "a", "c"]
    assert Permutation("abc").map(codons) == ["c", "b", "a"]
    assert Floats(2, -0.1, 0.3).map([0, 2**32 - 1]) == [-0.1, 0.3]


def test_neighbours_in_gray_code_are_one_bit_apart():
    codes = {Gray(1, bits=4).map(bits)[0]: bits for bits in product((0, 1), repeat=4)}
    assert [sum(a != b for a, b in zip(codes[n], codes[n + 1], strict=True)) for n in range(15)] == [1] * 15


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        (Bits(30), [1, 0, 0] * 10),
        (Gray(3, bits=6), [0, 32, 63]),
        (Integers(4, -500, 500), [-500, 3, 77, 499]),
        (Floats(3, -5, 5), [0.25, -3.1, 4]),
        (Indexes(6, range(8)), [7, 0, 3, 3, 1, 5]),
        (Permutation(range(8)), [3, 1, 4, 0, 5, 7, 2, 6]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_encoding_evolves_to_a_target(encoding, expected):
    def compute_error(values):
        return sum(
            abs(value - expected_value) for value, expected_value in zip(values, expected, strict=True)
        )

    assert evolve(encoding, compute_error, minimise=True, target=0.01, seed=1).best_fitness <= 0.01


def test_a_permutation_is_cached_by_its_order():
    assert evolve(Permutation("abc"), len, generations=3, seed=1).calls == 6


def test_a_saved_search_verifies_its_items(tmp_path):
    evolve(Permutation("abc"), len, generations=1).save(tmp_path / "run.json")
    assert sorted(Search.load(tmp_path / "run.json", Permutation("abc")).best) == ["a", "b", "c"]
    with pytest.raises(SvgardenError, match="another grammar or encoding"):
        Search.load(tmp_path / "run.json", Permutation("abd"))


@pytest.mark.parametrize(
    ("create_encoding", "message"),
    [
        (lambda: Bits(0), "at least 1"),
        (lambda: Bits(10**7), "SVGARDEN_MAX_GENES"),
        (lambda: Integers(2, 5, 1), "'high'"),
        (lambda: Integers(2, 0, 2**40), "Use Gray"),
        (lambda: Floats(2, 1, 0), "in that order"),
        (lambda: Permutation({"a", "b"}), "fixed order"),
        (lambda: Indexes(2, []), "one item"),
    ],
)
def test_an_invalid_encoding_is_rejected(create_encoding, message):
    with pytest.raises(SvgardenError, match=message):
        create_encoding()
