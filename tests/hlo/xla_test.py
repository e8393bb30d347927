"""XLA's own parser and proto loader read what reprise writes, and find in it what reprise was given."""

import re
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import PROGRAMS, ROOT, CommandTest  # noqa: E402

try:
    import ml_dtypes
    import numpy as np
    from jaxlib import _hlo as xla
except ImportError:
    print("skipped: jaxlib is not installed")
    sys.exit(77)


def field(message, number):
    """The first length-delimited field of that number, in a message that has only such fields before it."""
    at = 0
    while True:
        tag, size, shift = message[at], 0, 0
        while at := at + 1:
            size |= (message[at] & 127) << shift
            shift += 7
            if message[at] < 128:
                break
        if tag >> 3 == number:
            return message[at + 1 : at + 1 + size]
        at += 1 + size


def table(text, title):
    found = re.search(rf"^{title}\n((?:\d.*\n)*)", text, re.MULTILINE)
    return dict(row.split(" ", 1) for row in found[1].splitlines()) if found else {}


def spell_frames(text):
    """Writes out each stack, since XLA numbers the frames anew when it loads a proto."""
    files, functions = table(text, "FileNames"), table(text, "FunctionNames")
    locations, stacks = table(text, "FileLocations"), {0: ""}
    for number, frame in table(text, "StackFrames").items():
        location, parent = re.findall(r"\d+", frame)
        file, function, *place = re.findall(r"\d+", locations[location])
        stacks[int(number)] = f"{stacks[int(parent) - 1]} {files[file]} {functions[function]} {place}"
    return re.sub(r"stack_frame_id=(\d+)", lambda match: stacks[int(match[1])], text)


def lines(module):
    """As XLA prints the module. Its order among independent instructions depends on their ids."""
    options = xla.HloPrintOptions()
    options.print_large_constants = True
    text = module.to_string(options).replace(", replica_count=2, num_partitions=4", "")
    return sorted(line for line in spell_frames(text).splitlines() if line.startswith(("Hlo", "ENTRY", "%", " ", "}")))


def load(proto):
    return xla.HloModule.from_serialized_hlo_module_proto(proto)


class XlaReadsModules(CommandTest):
    def assert_both_forms_hold(self, source, want):
        """A bundle holds the canonical form, where a conversion between protos may copy the message."""
        self.reprise("convert", source, "canonical.rpb", "--force")
        self.reprise("convert", "canonical.rpb", "out.hlo", "--force")
        self.reprise("convert", "canonical.rpb", "out.hlo.pb", "--force")
        self.assertEqual(lines(xla.hlo_module_from_text((self.folder / "out.hlo").read_text())), lines(want))
        self.assertEqual(lines(load(field((self.folder / "out.hlo.pb").read_bytes(), 1))), lines(want))

    def test_recorded_programs(self):
        for path in sorted(PROGRAMS.glob("*.snapshot.pb")):
            with self.subTest(path.name):
                proto = field(field(path.read_bytes(), 1), 1)
                self.assert_both_forms_hold(self.write("in.hlo.pb", proto), load(proto))

    def test_every_attribute(self):
        for path in sorted((ROOT / "tests" / "data" / "hlo").glob("*.hlo")):
            with self.subTest(path.name):
                text = path.read_text()
                want = xla.hlo_module_from_text(text)
                self.assert_both_forms_hold(path, want)
                self.assert_both_forms_hold(self.write("in.hlo.pb", want.as_serialized_hlo_module_proto()), want)

    def test_every_narrow_float(self):
        names = "e3m4 e4m3 e4m3fn e4m3fnuz e4m3b11fnuz e5m2 e5m2fnuz e8m0fnu".split()
        types = {f"f8{name}": np.dtype(getattr(ml_dtypes, f"float8_{name}")) for name in names}
        types |= {"f16": np.dtype(np.float16), "bf16": np.dtype(ml_dtypes.bfloat16)}
        constants = []
        for name, dtype in types.items():
            with np.errstate(invalid="ignore"):
                values = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype).astype(np.float64)
            constants.append(f"c.{name} = {name}[{values.size}] constant({{{', '.join(map(repr, values.tolist()))}}})")
        constants.append("c = c64[] constant((3.4028234663852886e38, -0.0))")
        text = "HloModule floats\nENTRY main {\n" + "\n".join(constants) + "\n}"
        self.assert_both_forms_hold(self.write("in.hlo", text), xla.hlo_module_from_text(text))


if __name__ == "__main__":
    unittest.main()
