"""Times one call of x + x on f32[2,3], with its argument on the device, in reprise and in jax.

    cmake --build build --target call_bench && python tests/bench/call_bench.py build/tests/call_bench

Exits with 1 unless the compiled call costs under a twentieth of jax's.
"""

import json
import statistics
import subprocess
import sys
import time

import jax
import numpy as np

SAMPLES = 101
CALLS_PER_SAMPLE = 200


def jax_median_ns() -> float:
    twice = jax.jit(lambda x: x + x)
    x = jax.device_put(np.arange(6, dtype=np.float32).reshape(2, 3), jax.devices("cpu")[0])
    twice(x).block_until_ready()
    samples = []
    for _ in range(SAMPLES):
        start = time.perf_counter_ns()
        for _ in range(CALLS_PER_SAMPLE):
            twice(x).block_until_ready()
        samples.append((time.perf_counter_ns() - start) / CALLS_PER_SAMPLE)
    return statistics.median(samples)


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    ours = json.loads(subprocess.check_output([sys.argv[1]]))
    backend = ours.pop("backend")
    theirs = jax_median_ns()
    for name, nanoseconds in ours.items():
        print(f"reprise {name:26} {nanoseconds:8.0f} ns")
    print(f"{'jax ' + jax.__version__ + ' call':34} {theirs:8.0f} ns")
    print(f"jax takes {theirs / ours['call']:.1f} times as long as reprise's back end {backend}")
    return 0 if backend == "cpu" and ours["call"] * 20 < theirs else 1


if __name__ == "__main__":
    sys.exit(main())
