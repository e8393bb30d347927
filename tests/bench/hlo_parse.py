"""Takes the CPU time of the HLO parsers of reprise and of XLA, which jaxlib has. Only reprise verifies.

python tests/bench/hlo_parse.py build/tests/hlo_parse_bench [DUMP.txt...]
"""

from __future__ import annotations

import random
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

from jaxlib._hlo import hlo_module_from_text

RUNS = 5


def chain(count: int) -> str:
    """One computation in the style of a dump, with layouts, attributes and metadata."""
    ops = [
        "add({0}, {1})",
        "transpose({0}), dimensions={{1,0}}",
        "dot({0}, {1}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}",
        "tanh({0})",
    ]
    lines = ["HloModule chain", "ENTRY %main {", "  %v.0 = f32[64,64]{1,0} parameter(0)"]
    for i in range(1, count):
        op = ops[i % len(ops)].format(f"%v.{i - 1}", f"%v.{i // 2}")
        lines.append(f'  %v.{i} = f32[64,64]{{1,0}} {op}, metadata={{op_name="jit(step)/layer_{i // 50}/op"}}')
    return "\n".join([*lines, "}"])


def constant(element_type: str, digits: int, count: int) -> str:
    rng = random.Random(0)
    values = ", ".join(f"{rng.gauss(0, 1):.{digits}g}" for _ in range(count))
    return f"HloModule weights\nENTRY main {{\n  w = {element_type}[{count}]{{0}} constant({{{values}}})\n}}"


def workloads(dumps: list[str]) -> Iterator[tuple[str, list[str]]]:
    if dumps:
        yield f"{len(dumps)} dumped modules", [Path(dump).read_text() for dump in dumps]
    for count in (1_000, 10_000, 100_000):
        yield f"{count:,} instructions", [chain(count)]
    yield "a constant of 500,000 f32", [constant("f32", 9, 500_000)]
    yield "a constant of 500,000 f64", [constant("f64", 17, 500_000)]


def time_reprise(program: str, text: str) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        return float(subprocess.check_output([program, str(RUNS), file.name]))


def time_xla(text: str) -> float:
    return min(timeit.repeat(lambda: hlo_module_from_text(text), timer=time.process_time, number=1, repeat=RUNS))


def main(program: str, dumps: list[str]) -> None:
    print("| Text | Size | reprise | XLA | Ratio |\n| --- | --- | --- | --- | --- |")
    for name, texts in workloads(dumps):
        ours = sum(time_reprise(program, text) for text in texts)
        theirs = sum(map(time_xla, texts))
        size = sum(map(len, texts)) / 1e6
        print(f"| {name} | {size:.2f} MB | {ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {theirs / ours:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
