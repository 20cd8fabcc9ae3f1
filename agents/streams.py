"""Random streams, keyed by the seed and by the name of what draws from them.

So adding a group, a signal or a rule leaves every other draw as it was.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

from msrlab.exchange.compiled.kernel import kernel


def _digest(seed: int, names: tuple[str, ...], size: int) -> bytes:
    return hashlib.shake_128(ascii((int(seed), *names)).encode()).digest(size)


class _Keyed(ISeedSequence):
    """Seeds a generator from a digest, in a quarter of the time of NumPy's own SeedSequence."""

    def __init__(self, seed: int, names: tuple[str, ...]) -> None:
        self.seed, self.names = seed, names

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        word = np.dtype(dtype)
        return np.frombuffer(_digest(self.seed, self.names, n_words * word.itemsize), word)


def stream(seed: int, *names: str) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(_Keyed(seed, names)))  # type: ignore[arg-type]


def key(seed: int, *names: str) -> int:
    """The start of a stream for kernels, which `bits_at` reads."""
    return int.from_bytes(_digest(seed, names, 8), "little")


@kernel
def bits_at(start: np.uint64, index: int) -> np.uint64:
    """Draw number `index` of the SplitMix64 stream (Steele, Lea and Flood 2014) from `start`."""
    bits = start + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform_at(start: np.uint64, index: int) -> float:
    """The same draw as a number in [0, 1)."""
    return float(np.int64(bits_at(start, index) >> np.uint64(11))) * 2.0**-53
