"""reprise convert and reprise verify."""

import os
import pty
import select
import signal
import subprocess
import time
import unittest

from harness import PROGRAMS, REPRISE, ROOT, SANITIZED, CommandTest

WHOLE = ROOT / "tests" / "data" / "bundle" / "whole.rpb"
TINY = PROGRAMS / "tiny_add.snapshot.pb"
MESSAGES = ["tensor", "literal", "argument"]
VALUE_FORMATS = ["rpb", "txt", "npy", "npz", "safetensors"] + [f"{m}.{s}" for m in MESSAGES for s in ("pb", "pbtxt")]
SNAPSHOT_FORMATS = ["rpb", "txt", "snapshot.pb", "snapshot.pbtxt", "unopt.pb", "unopt.pbtxt", "framed.pb"]
MODULE_FORMATS = ["hlo", "hlo.pb", "hlo.pbtxt"]


def partners(first, formats):
    """All formats; but a sanitized process is slow to start, so there just the one before."""
    return [formats[formats.index(first) - 1]] if SANITIZED else formats


class Convert(CommandTest):
    def text_of(self, *words):
        return self.reprise("convert", words[0], "-", *words[1:]).stdout

    def test_every_pair_of_formats_for_values(self):
        self.write("start.txt", "f32[2,2] {{1.5, -0}, {inf, 3}}")
        self.reprise("convert", "start.txt", "want.npy")
        for first in VALUE_FORMATS:
            self.reprise("convert", "start.txt", f"a.{first}")
            for second in partners(first, VALUE_FORMATS):
                self.reprise("convert", f"a.{first}", f"{first}.{second}")
                self.reprise("convert", f"{first}.{second}", "got.npy", "--force")
                self.assertEqual((self.folder / "got.npy").read_bytes(), (self.folder / "want.npy").read_bytes())

    def test_every_pair_of_formats_for_computations(self):
        module = self.text_of(TINY, "--to", "hlo")
        for first in SNAPSHOT_FORMATS + MODULE_FORMATS:
            self.reprise("convert", TINY, f"a.{first}")
            for second in partners(first, SNAPSHOT_FORMATS + MODULE_FORMATS):
                self.reprise("convert", f"a.{first}", f"{first}.{second}")
                text = self.text_of(f"{first}.{second}")
                self.assertIn(module.splitlines()[-3].strip(), text)
                self.assertEqual("argument" in text, first in SNAPSHOT_FORMATS and second in SNAPSHOT_FORMATS)

    def test_a_message_keeps_what_a_bundle_cannot(self):
        self.write("a.tensor.pbtxt", 'dtype: DT_STRING tensor_shape {} string_val: "a\\000b" version_number: 3')
        self.reprise("convert", "a.tensor.pbtxt", "a.tensor.pb")
        marked = (self.folder / "a.tensor.pb").read_bytes() + b"\xf8\x07\x2a"
        self.write("b.tensor.pb", marked)
        self.reprise("convert", "b.tensor.pb", "c.tensor.pb")
        self.assertEqual((self.folder / "c.tensor.pb").read_bytes(), marked)
        done = self.reprise("convert", "c.tensor.pb", "-", "--to", "tensor.pbtxt")
        self.assertIn("version_number: 3", done.stdout)
        self.assertIn("unknown", done.stderr)
        self.refuses(["convert", "a.tensor.pb", "a.rpb"], "a.tensor.pb", "string")

    def test_entries(self):
        self.assertIn("{4, 5, 6}", self.text_of(WHOLE, "--entry", "columns"))
        step = [WHOLE, "--function", "step"]
        self.assertIn('"weights" = f32[4] {1, 2, 3, 4}', self.text_of(*step, "--entry", "weights"))
        text = self.text_of(*step, "--case", "later", "--entry", "y", "--entry", "calls")
        self.assertIn('"y" = f32[4] {0.5, -0.0, inf, 32}\nvalue "calls" = s32[] 41', text)
        self.refuses(["convert", step[0], "-", *step[1:], "--entry", "x"], "--case")
        self.refuses(["convert", TINY, "-", "--entry", "nothing"], "no value is called 'nothing'")
        self.write("pair.txt", "(s32[] 1, s32[] 2)")
        self.assertIn('"1" = s32[] 2', self.text_of("pair.txt", "--entry", "1"))
        self.refuses(["convert", "pair.txt", "a.npy"], "pair.txt", "tuple")

    def test_one_case_becomes_a_snapshot(self):
        self.refuses(["convert", WHOLE, "a.snapshot.pb"], "--function")
        self.refuses(["convert", WHOLE, "a.snapshot.pb", "--function", "step"], "--case")
        done = self.reprise("convert", WHOLE, "a.snapshot.pb", "--function", "step", "--case", "later")
        self.assertIn("constants and resources are written as plain arguments", done.stderr)
        self.assertIn("s32[] 42", self.text_of("a.snapshot.pb"))

    def test_type_names_a_type_and_converts_nothing(self):
        self.write("a.txt", "bf16[2] {1, 300}")
        self.reprise("convert", "a.txt", "a.npy")
        self.refuses(["convert", "a.npy", "-"], "a.npy")
        self.assertIn("bf16[2] {1, 300}", self.text_of("a.npy", "--type", "bf16"))
        self.refuses(["convert", "a.txt", "b.npy", "--type", "s8"], "does not convert")

    def test_standard_streams(self):
        def through(data, *flags):
            return subprocess.run([REPRISE, "convert", "-", "-", *flags], input=data, capture_output=True, check=True)

        bundle = through(b"s32[2] {1, 2}", "--to", "rpb").stdout
        self.assertEqual(through(bundle).stdout, b"reprise bundle 1\n\nvalue = s32[2] {1, 2}\n")
        self.assertIn("standard input", self.reprise("convert", "-", "-", stdin="what?", status=2).stderr)

    def test_an_edited_text_runs_to_the_edited_answer(self):
        text = self.text_of(WHOLE, "--function", "step", "--case", "first")
        self.write("edited.txt", text.replace("multiply(", "add(").replace('"x" = f32[4] {1,', '"x" = f32[4] {10,'))
        self.reprise("convert", "edited.txt", "edited.rpb")
        self.assertIn("f32[4] {11, 4, 6, 8}", self.reprise("run", "edited.rpb", "--backend", "interp").stdout)

    def test_verify_reports_each_file(self):
        damaged = bytearray(WHOLE.read_bytes())
        damaged[100] ^= 4
        self.write("damaged.rpb", bytes(damaged))
        done = self.reprise("verify", "damaged.rpb", WHOLE, status=2)
        self.assertIn("whole.rpb: ok: 2 functions, 3 cases, 4 named values", done.stdout)
        self.assertRegex(done.stderr, "damaged.rpb: .*checksum")


class OnATerminal(CommandTest):
    def setUp(self):
        super().setUp()
        self.screen, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.addCleanup(os.close, self.terminal)

    def test_binary_data_takes_force(self):
        command = [REPRISE, "convert", TINY, "-", "--to", "rpb"]
        done = subprocess.run(command, stdout=self.terminal, stderr=subprocess.PIPE, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"--force", done.stderr)

    def test_a_slow_conversion_shows_a_bar_and_can_be_interrupted(self):
        self.write("a.tensor.pbtxt", "dtype: DT_UINT8 tensor_shape { dim { size: 4000000 } }")
        command = [REPRISE, "convert", self.folder / "a.tensor.pbtxt", "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self.terminal) as process:
            process.stdout.read(1)
            time.sleep(0.6)
            while not select.select([self.screen], [], [], 0.01)[0]:
                self.assertTrue(process.stdout.read(1 << 16))
            self.assertRegex(os.read(self.screen, 1000), rb"\[[#.]{30}\] +\d+%")
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        self.assertEqual(process.returncode, -signal.SIGINT)


if __name__ == "__main__":
    unittest.main()
