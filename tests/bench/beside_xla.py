"""Times the `cpu` back end beside XLA's, and beside IREE's where that is installed. Needs jax.

    python tests/bench/beside_xla.py build/reprise [--workloads FILE] [--chart OUT.svg]

Prints a Markdown table. A time is the best of three medians of warm runs, taken in turns, and counts
only if the answer agrees with XLA's. Scratch is the memory needed besides arguments and results.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import math
import os
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np


@dataclass
class Row:
    name: str
    xla: float
    reprise: float
    iree: float
    xla_scratch: int
    scratch: int
    compiling: float


def median_seconds(action: Callable[[], object], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def agrees(got: Sequence[Any], want: Sequence[Any]) -> bool:
    pairs = [(np.asarray(a, np.float64), np.asarray(b, np.float64)) for a, b in zip(got, want, strict=True)]
    return all(np.allclose(a, b, rtol=2e-4, atol=2e-4 * np.sqrt(np.mean(b * b))) for a, b in pairs)


def iree_runner(module: str, arguments: list[Any], want: list[Any]) -> Callable[[], object] | None:
    """None if IREE is absent, refuses the module, or gives another answer."""
    if not importlib.util.find_spec("iree"):
        return None
    from iree import compiler, runtime

    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-input-demote-f64-to-f32=false"]
    try:
        code = compiler.compile_str(module, target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags)
    except compiler.CompilerToolError:
        return None
    main = runtime.load_vm_flatbuffer(code, driver="local-task").main
    placed = [runtime.asdevicearray(runtime.get_device("local-task"), argument) for argument in arguments]
    got = main(*placed)
    return (lambda: main(*placed)) if agrees(got if isinstance(got, tuple) else [got], want) else None


def measure(reprise: str, name: str, function: Any, arguments: list[Any], folder: Path) -> Row:
    lowered = jax.jit(function, keep_unused=True).lower(*arguments)
    compiled, placed, leaves = lowered.compile(), jax.device_put(arguments), jax.tree.leaves(arguments)
    want = jax.tree.leaves(compiled(*placed))
    files = [folder / "module.hlo.pb"] + [folder / f"{number}.npy" for number in range(len(leaves))]
    hlo: Any = lowered.compiler_ir("hlo")
    files[0].write_bytes(hlo.as_serialized_hlo_module_proto())
    for path, leaf in zip(files[1:], leaves, strict=True):
        np.save(path, leaf)

    def call(command: str, *flags: object) -> bytes:
        words = [reprise, command, *files, "--backend", "cpu", *flags]
        return subprocess.check_output(list(map(str, words)), env=os.environ | {"XDG_CACHE_HOME": str(folder)})

    first = json.loads(call("bench", "--runs", 1, "--json"))
    call("run", "-o", folder / "out.npz")
    if not agrees(list(np.load(folder / "out.npz").values()), want):
        raise SystemExit(f"{name}: reprise's answer is not XLA's")

    iree = iree_runner(lowered.as_text(), leaves, want)
    runs = max(5, min(2000, int(1e8 / first["median_ns"])))
    turns = [
        (
            median_seconds(lambda: jax.block_until_ready(compiled(*placed)), min(runs, 50)),
            json.loads(call("bench", "--runs", runs, "--json"))["median_ns"] / 1e9,
            median_seconds(iree, min(runs, 10)) if iree else math.nan,
        )
        for _ in range(3)
    ]
    xla, ours, theirs = (min(times) for times in zip(*turns, strict=True))
    memory: Any = compiled.memory_analysis()
    return Row(name, xla, ours, theirs, memory.temp_size_in_bytes, first["workspace_bytes"], first["compile_ns"] / 1e9)


def spelled(seconds: float) -> str:
    if math.isnan(seconds):
        return "none"
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.3g} ms"


def chart(rows: list[Row]) -> str:
    """Bars of the speed-up over XLA, on a scale of powers of two."""

    def x(ratio: float) -> float:
        return 330 + 50 * math.log2(max(ratio, 1 / 8))

    height = 30 * len(rows) + 50
    parts = [f'<rect width="680" height="{height}" fill="white"/>']
    for power in range(-3, 7):
        at, label = x(2.0**power), f"{2**power}" if power >= 0 else f"1/{2**-power}"
        parts.append(f'<path d="M{at} 25V{height - 20}" stroke="{"#ddd" if power else "black"}"/>')
        parts.append(f'<text x="{at}" y="{height - 6}" text-anchor="middle">{label}</text>')
    for i, row in enumerate(rows):
        parts.append(f'<text x="170" y="{30 * i + 45}" text-anchor="end">{row.name}</text>')
        for offset, seconds, colour in ((35, row.reprise, "#1f6fb2"), (46, row.iree, "#999")):
            if not math.isnan(seconds):
                line = f"M330 {30 * i + offset}H{x(row.xla / seconds):.0f}"
                parts.append(f'<path d="{line}" stroke="{colour}" stroke-width="10"/>')
    key = '<tspan fill="#1f6fb2">reprise</tspan> and <tspan fill="#777">IREE</tspan>'
    parts.append(f'<text x="180" y="16">Speed-up over XLA of {key}; bars end at 1/8</text>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif"'
    return "\n".join([opening + ' font-size="13">', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reprise")
    parser.add_argument("--workloads", default=str(Path(__file__).with_name("workloads.py")))
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()

    print("| Workload | XLA | IREE | reprise | Speed-up | XLA's scratch | reprise's | Compiling |")
    print("| --- |" + " ---: |" * 7)
    rows = []
    for name, make in runpy.run_path(options.workloads)["PROGRAMS"].items():
        with tempfile.TemporaryDirectory() as folder, jax.enable_x64(name.endswith("_f64")):
            function, *arguments = make(np.random.default_rng(0))
            rows.append(row := measure(options.reprise, name, function, arguments, Path(folder)))
        cells = [name, *map(spelled, (row.xla, row.iree, row.reprise)), f"{row.xla / row.reprise:.2f}"]
        cells += [f"{row.xla_scratch >> 10} KiB", f"{row.scratch >> 10} KiB", f"{row.compiling:.2f} s"]
        print("| " + " | ".join(cells) + " |", flush=True)
    speed_up = statistics.geometric_mean(row.xla / row.reprise for row in rows)
    scratch = sum(row.scratch for row in rows) / sum(row.xla_scratch for row in rows)
    print(f"\nThe geometric mean of the speed-ups is {speed_up:.2f}; scratch in all is {scratch:.2f} of XLA's.")
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
