"""reprise run and reprise bench."""

import os
import unittest
from unittest import mock

import protos
from harness import PROGRAMS, CommandTest

SUBTRACT = """HloModule minus
ENTRY main {
  a = f32[2] parameter(0)
  b = f32[2] parameter(1)
  ROOT c = f32[2] subtract(a, b)
}"""

MODEL = """function "step" {
  module { ENTRY main {
    x = f32[] parameter(0)
    w = f32[] parameter(1)
    total = f32[] parameter(2)
    y = f32[] multiply(x, w)
    sum = f32[] add(total, y)
    ROOT out = (f32[], f32[]) tuple(y, sum)
  } }
  results "y" "sum"
  parameter "x" at 0
  constant "w" at 1 = f32[] 2
  resource "total" at 2 becomes "sum" = f32[] 100
  case "one" { argument "x" = f32[] 1 }
  case "two" { argument "x" = f32[] 2 }
}
function "flip" {
  module { ENTRY main { x = f32[] parameter(0)
    ROOT y = f32[] negate(x) } }
}"""

ENDLESS = """body { s = s32[] parameter(0)
  ROOT n = s32[] negate(s) }
test { t = s32[] parameter(0)
  ROOT go = pred[] compare(t, t), direction=EQ }
ENTRY main { x = s32[] parameter(0)
  ROOT w = s32[] while(x), condition=test, body=body }"""

ECHO = """ENTRY main {
  start = token[] after-all()
  fed = (s32[], token[]) infeed(start)
  x = s32[] get-tuple-element(fed), index=0
  sent = token[] outfeed(x, start), outfeed_shape=s32[]
  ROOT y = s32[] negate(x)
}"""


class Run(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("minus.hlo", SUBTRACT)
        self.write("model.txt", MODEL)

    def prints(self, words, expected):
        self.assertEqual(" ".join(self.reprise("run", *words).stdout.split()), expected)

    def test_arguments_by_position_and_by_name(self):
        self.write("a.literal.pb", protos.vector(5, 7))
        self.write("both.txt", 'value "b" = f32[2] {1, 2} value "a" = f32[2] {5, 7}')
        self.write("numbered.txt", 'value "arr_0" = f32[2] {5, 7} value "arr_1" = f32[2] {1, 2}')
        for arguments in (
            ["f32[2] {5, 7}", "f32[2] {1, 2}"],
            ["a.literal.pb", "f32[2] {1, 2}"],
            ["b=f32[2] {1, 2}", "a.literal.pb"],
            ["f32[2] {1, 2}", "a=a.literal.pb"],
            ["both.txt"],
            ["numbered.txt"],
            ["a=f32[2] {0, 0}", "both.txt"],
        ):
            self.prints(["minus.hlo", *arguments], "f32[2] {4, 5}")

    def test_every_back_end(self):
        for backend in ("auto", "interp", "cpu"):
            self.prints(["minus.hlo", "f32[2] {5, 7}", "f32[2] {1, 2}", "--backend", backend], "f32[2] {4, 5}")
        self.refuses(["run", "minus.hlo", "--backend", "abacus"], "abacus", "interp")

    def test_a_snapshot_brings_its_arguments(self):
        self.write("s.snapshot.pb", protos.snapshot(protos.unary("negate"), [protos.vector(1, -2)], None))
        self.write("edited.hlo.pb", protos.unary("abs"))
        self.prints(["s.snapshot.pb"], "f32[2] {-1, 2}")
        self.prints(["edited.hlo.pb", "s.snapshot.pb"], "f32[2] {1, 2}")

    def test_standard_streams(self):
        done = self.reprise("run", "-", "f32[2] {5, 7}", "f32[2] {1, 2}", "-o", "-", stdin=SUBTRACT)
        self.assertIn('value "result" = f32[2] {4, 5}', done.stdout)

    def test_wrong_arguments(self):
        pair = "f32[2] {1, 2}"
        self.refuses(["run", "minus.hlo"], "Invalid number of arguments", "'a'", "f32[2]", "--random")
        self.refuses(["run", "minus.hlo", pair, pair, pair], "Invalid number of arguments", "3 values")
        self.refuses(["run", "minus.hlo", pair, "s32[] 1"], "Invalid argument shape", "'b'", "f32[2]", "s32[]")
        self.refuses(["run", "minus.hlo", pair, "f32[2] {1, }x"], "the literal 'f32[2] {1, }x'")
        self.refuses(["run", "minus.hlo", pair, "absent.npy"], "absent.npy")
        self.refuses(["run", "model.txt", "--function", "step", "totl=f32[] 1"], "did you mean 'total'?")
        self.refuses(["run", "model.txt", "--function", "step", "w=f32[] 1"], "'w' is a constant")
        self.write("typo.txt", 'value "x" = f32[] 1 value "totl" = f32[] 1')
        self.refuses(["run", "model.txt", "--function", "step", "typo.txt"], "typo.txt", "did you mean 'total'?")

    def test_functions_and_cases(self):
        self.refuses(["run", "model.txt"], "step", "flip")
        self.prints(["model.txt", "--function", "flip", "f32[] 3"], "f32[] -3")
        self.assertRegex(self.reprise("run", "model.txt", "--function", "step").stdout, r"\] 2,\s+f32\[\] 102")
        self.assertIn("104", self.reprise("run", "model.txt", "--function", "step", "--case", "two").stdout)
        self.refuses(["run", "model.txt", "--function", "step", "--case", "six"], "no case is called 'six'")

    def test_an_output_feeds_the_next_run(self):
        self.reprise("run", "model.txt", "--function", "step", "f32[] 1", "-o", "1.rpb")
        self.write("x.txt", 'value "x" = f32[] 5')
        self.reprise("run", "model.txt", "--function", "flip", "1.rpb", "x.txt", "-o", "2.npz")
        self.reprise("run", "model.txt", "--function", "step", "2.npz", "x.txt", "-o", "3.txt")
        text = (self.folder / "3.txt").read_text()
        self.assertIn('value "y" = f32[] 10', text)
        self.assertIn('value "total" = f32[] 112', text)

    def test_overwriting_takes_force(self):
        out = self.write("out.npy", "precious")
        self.refuses(["run", "minus.hlo", "--random", 1, "-o", out], "--force")
        self.assertEqual(out.read_text(), "precious")
        self.reprise("run", "minus.hlo", "--random", 1, "-o", out, "--force")
        self.assertTrue(out.read_bytes().startswith(b"\x93NUMPY"))
        self.refuses(["run", "minus.hlo", "--random", 1, "-o", "out.dat"], "--to")
        self.refuses(["run", "minus.hlo", "--random", 1, "-o", "out.dat", "--to", "xls"], "'xls'", "safetensors")

    def test_random_arguments_follow_the_seed_and_not_the_layout(self):
        def made_up(layout, seed):
            shape = f"(f32[2,3]{layout}, pred[9], s4[5], c64[], f8e8m0fnu[4])"
            self.write("echo.hlo", f"ENTRY main {{ ROOT x = {shape} parameter(0) }}")
            return self.reprise("run", "echo.hlo", "--random", seed).stdout

        self.assertEqual(made_up("{1,0}", 0), made_up("{0,1}", 0))
        self.assertNotEqual(made_up("{1,0}", 0), made_up("{1,0}", 1))
        self.assertNotIn("nan", made_up("{1,0}", 2))
        self.assertNotIn("{0, 0}", self.reprise("run", "minus.hlo", "--random", 0).stdout)

    def test_max_memory(self):
        self.write("big.hlo", "ENTRY main { ROOT x = f32[1000000] iota(), iota_dimension=0 }")
        self.refuses(["run", "big.hlo", "--max-memory", "1M"], "memory", status=4)
        self.reprise("run", "big.hlo", "--max-memory", "64M", "-o", "big.npy")
        self.write("vast.hlo", "ENTRY main { ROOT x = f32[1000000,1000000,1000] parameter(0) }")
        self.refuses(["run", "vast.hlo", "--random", 1], "memory", status=4)

    def test_timeout(self):
        self.write("endless.hlo", ENDLESS)
        for backend in ("interp", "cpu"):
            self.refuses(["run", "endless.hlo", "s32[] 0", "--timeout", "50ms", "-b", backend], "endless.hlo", status=4)

    def test_denormals(self):
        words = ["minus.hlo", "f32[2] {3e-45, 1}", "f32[2] {1e-45, 1}"]
        self.prints(words, "f32[2] {0, 0}")
        self.assertIn("e-45", self.reprise("run", *words, "--keep-denormals").stdout)

    def test_feeds_and_recording(self):
        self.write("echo.hlo", ECHO)
        self.assertIn("infeed", self.reprise("run", "echo.hlo", status=2).stderr)
        (self.folder / "kept").mkdir()
        with mock.patch.dict(os.environ, REPRISE_RECORD="kept"):
            self.prints(["echo.hlo", "--infeed", "s32[] 4"], "outfeed0: s32[] 4 s32[] -4")
            self.reprise("replay", "kept")
        self.assertEqual(self.report("replay", "kept", "--exact", "--strict")["passed"], 1)


class Bench(CommandTest):
    def test_report(self):
        report = self.report("bench", PROGRAMS / "policy_net.snapshot.pb", "-b", "interp", "--runs", 7, "--threads", 1)
        self.assertEqual((report["runs"], report["backend"]), (7, "interp"))
        self.assertTrue(0 < report["min_ns"] <= report["median_ns"] <= report["max_ns"])
        text = self.reprise("bench", PROGRAMS / "tiny_add.snapshot.pb", "--random", 1, "--runs", 1).stdout
        self.assertRegex(text, r"on (cpu|interp): median [\d.]+ .?s over 1 run\n")
        self.refuses(["bench", PROGRAMS / "tiny_add.snapshot.pb", "--runs", 0], "--runs needs a whole number")

    def test_profile(self):
        words = ["bench", PROGRAMS / "policy_net.snapshot.pb", "-b", "interp", "--runs", 2, "--profile"]
        steps = self.report(*words)["profile"]
        self.assertTrue(any(step["operations"] and step["source_line"] for step in steps))
        text = self.reprise(*words).stdout
        for step in steps:
            self.assertIn(step["name"], text)

    def test_each_run_gets_its_infeed(self):
        self.assertEqual(self.report("bench", self.write("e.hlo", ECHO), "--infeed", "s32[] 4", "--runs", 3)["runs"], 3)


if __name__ == "__main__":
    unittest.main()
