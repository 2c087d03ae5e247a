"""SplitMix64 random numbers. Each task has its own stream, so results are independent of the thread count."""

import numpy as np

from .intrinsics import Job, Worker, kernel

GOLDEN_GAMMA, MIX_1, MIX_2 = (
    np.uint64(0x9E3779B97F4A7C15),
    np.uint64(0xBF58476D1CE4E5B9),
    np.uint64(0x94D049BB133111EB),
)


@kernel
def _mix_bits(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * MIX_2
    return bits ^ (bits >> np.uint64(31))


@kernel
def seed_stream(job: Job, worker: Worker, stream_index: int) -> None:
    """Seed the generator of `worker` from the seed of `job` and `stream_index`."""
    worker.rng_state = _mix_bits(job.seed + np.uint64(stream_index) * MIX_1)


@kernel
def random_uniform(worker: Worker) -> float:
    """Return a uniform random number in [0, 1)."""
    worker.rng_state += GOLDEN_GAMMA
    return float(np.int64(_mix_bits(worker.rng_state) >> np.uint64(11))) * 2.0**-53


@kernel
def random_signed(worker: Worker) -> float:
    """Return a uniform random number in [-1, 1)."""
    return 2 * random_uniform(worker) - 1


@kernel
def random_index(worker: Worker, count: int) -> int:
    """Return a uniform random integer in [0, `count`)."""
    return int(random_uniform(worker) * count)
