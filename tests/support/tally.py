"""Sums ctest's JUnit reports, counting the cases inside each cmocka or unittest program."""

from __future__ import annotations

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def total(pattern: str, output: str) -> int:
    return sum(int(number) for number in re.findall(pattern, output, re.MULTILINE))


def cases_in(output: str) -> Counter[str]:
    counts = Counter(
        {kind: total(rf"^\[ +{kind.upper()} +\] (\d+) test\(s\)", output) for kind in ("passed", "failed", "skipped")}
    )
    skipped = total(r"^(?:OK|FAILED) \(.*skipped=(\d+)", output)
    failed = total(r"^FAILED \(failures=(\d+)", output) + total(r"^FAILED \(.*errors=(\d+)", output)
    # A unittest case may fail several times, once for each subtest.
    passed = max(0, total(r"^Ran (\d+) tests? in", output) - skipped - failed)
    return counts + Counter(passed=passed, failed=failed, skipped=skipped)


def count_program(program: ElementTree.Element, build: str) -> Counter[str]:
    """The program's exit status decides whether it failed, whatever it printed."""
    counts = cases_in(program.findtext("system-out") or "")
    reason = program.find("skipped")
    if reason is not None and reason.get("message", "").startswith("SKIP_"):
        counts["skipped"] = max(1, counts["skipped"])
    elif program.get("status") != "run":
        counts["failed"] = max(1, counts["failed"])
    elif not counts:
        counts["passed"] = 1
    for kind in ("skipped", "failed"):
        if counts[kind]:
            print(f"{build}: {program.get('name')}: {counts[kind]} {kind}")
    return counts


def main() -> int:
    counts: Counter[str] = Counter()
    for report in map(Path, sys.argv[1:]):
        for program in ElementTree.parse(report).iter("testcase"):
            counts += count_program(program, report.parent.name)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
