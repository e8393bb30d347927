"""Measures what large files cost, and checks it against the promises in docs/bundle.md.

    python3 tests/bench/large_files.py build/reprise FOLDER

It needs 7 GB free in FOLDER, and removes what it writes.
"""

from __future__ import annotations

import argparse
import filecmp
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HEAP = 256_000_000
MOST_TOUCHED = 16_000_000
ONES = 275_000_000
MEAN = f"""HloModule mean
add {{
  a = f64[] parameter(0)
  b = f64[] parameter(1)
  ROOT sum = f64[] add(a, b)
}}
ENTRY main {{
  x = f64[{ONES}] parameter(0)
  zero = f64[] constant(0)
  sum = f64[] reduce(x, zero), dimensions={{0}}, to_apply=add
  count = f64[] constant({ONES})
  ROOT mean = f64[] divide(sum, count)
}}
"""


@dataclass
class Outcome:
    status: int
    said: str
    seconds: float
    resident: int


def measure(command: list[str], heap: int = HEAP) -> Outcome:
    """Runs a command that may have only so much writable private memory; mapped input is not counted."""
    start = time.monotonic()
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (heap, heap)),  # noqa: PLW1509
    ) as process:
        said = process.stdout.read() if process.stdout else ""
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
    return Outcome(process.returncode, said.strip(), time.monotonic() - start, usage.ru_maxrss * 1024)


def write_ones(path: str, count: int) -> None:
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({count},), }}".ljust(117) + "\n"
    piece = struct.pack("<d", 1) * 10_000
    with Path(path).open("wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        for _ in range(count // 10_000):
            file.write(piece)


def report(what: str, outcome: Outcome, good: bool, note: str = "") -> bool:
    print(f"{'ok' if good else 'FAILED':6} {what:44} {outcome.seconds:6.2f} s  {note or outcome.said}", flush=True)
    return good


def small_value_of_a_large_bundle(reprise: str) -> bool:
    write_ones("large.npy", 134_220_000)
    packed = measure([reprise, "pack", "large=large.npy", "small=s32[] 7", "--storage", "raw", "-o", "large.rpb"])
    read = measure([reprise, "convert", "large.rpb", "-", "--entry", "small"])
    verified = measure([reprise, "verify", "large.rpb"])
    os.remove("large.npy")
    os.remove("large.rpb")
    light = read.said.endswith("s32[] 7") and read.resident < MOST_TOUCHED
    return all(
        [
            report("pack a raw bundle of 1 GiB", packed, packed.status == 0),
            report("read one small value of it", read, light, f"at most {read.resident / 1e6:.1f} MB resident"),
            report("verify it", verified, verified.status == 0),
        ]
    )


def past_the_protobuf_limit(reprise: str) -> bool:
    write_ones("ones.npy", ONES)
    Path("mean.hlo").write_text(MEAN)
    there = measure([reprise, "convert", "ones.npy", "ones.rpb"])
    back = measure([reprise, "convert", "ones.rpb", "back.npy"])
    same = back.status == 0 and filecmp.cmp("ones.npy", "back.npy", shallow=False)
    mean = measure([reprise, "run", "mean.hlo", "ones.rpb"])
    refused = measure([reprise, "convert", "ones.rpb", "ones.literal.pb"])
    return all(
        [
            report("275 million f64 from npy into a bundle", there, there.status == 0),
            report("and back to the same npy", back, same),
            report("their mean, by run", mean, mean.said.endswith("f64[] 1")),
            report("as one protobuf", refused, refused.status == 2 and "2 GiB" in refused.said),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reprise", type=os.path.abspath)
    parser.add_argument("folder", type=os.path.abspath)
    options = parser.parse_args()
    print(f"Every command runs with at most {HEAP // 10**6} MB of heap.")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        verdicts = [small_value_of_a_large_bundle(options.reprise), past_the_protobuf_limit(options.reprise)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
