"""reprise inspect."""

import unittest

import protos
from harness import PROGRAMS, CommandTest

BUNDLE = """function "step" {
  module { ENTRY main {
    x = f32[4] parameter(0)
    total = f32[4] parameter(1)
    ROOT sum = f32[4] add(total, x)
  } }
  results "sum"
  parameter "x" at 0
  resource "total" at 1 becomes "sum" = f32[4] {0, 0, 0, 4}
  parameter "key" unused u32[2]
  case "odd" { argument "x" = f32[4] {1, 3, nan, inf} tolerance exact platform "cpu" }
  case "even" { argument "x" = f32[4] {2, 2, 2, 2} result = f32[4] {2, 2, 2, 6} }
}
value "pair" = (s32[] 7, c64[1] {(3, 4)})
"""


class Inspect(CommandTest):
    def test_text(self):
        self.write("b.txt", BUNDLE)
        expected = f"""b.txt: txt, {len(BUNDLE)} B

function step
  arguments:
    x      f32[4]
    total  f32[4]  resource, replaced by sum, 0 to 4, mean 1, sd 1.732, 3 zero
    key    u32[2]  unused
  results:
    sum  f32[4]
  3 instructions:
    2 parameter, 1 add
  case odd: 32 B, no result, exact, ran on cpu
    arguments:
      x  f32[4]  1 to 3, mean 2, sd 1, 1 NaN, 1 infinite
  case even: 48 B

values:
  pair  (s32[], c64[1])
    arrays:
      .0  s32[]   7
      .1  c64[1]  5
"""
        self.assertEqual(self.reprise("inspect", "b.txt").stdout, expected)

    def test_json_and_the_choice_of_case(self):
        self.write("b.txt", BUNDLE)
        (function,) = self.report("inspect", "b.txt", "--case", "even")["functions"]
        self.assertEqual(function["ops"], {"parameter": 2, "add": 1})
        self.assertIsNone(function["unsupported"])
        self.assertEqual([argument["parameter"] for argument in function["arguments"]], [0, 1, None])
        self.assertNotIn("results", function["cases"][0])
        self.assertEqual(function["cases"][1]["results"][0]["statistics"]["mean"], 3)
        self.assertNotIn("mean", self.reprise("inspect", "b.txt", "--brief").stdout)
        self.refuses(["inspect", "b.txt", "--case", "prime"], "no case is called 'prime'")

    def test_a_snapshot_from_after_optimization(self):
        (function,) = self.report("inspect", PROGRAMS / "norm_softmax.opt.snapshot.pb")["functions"]
        self.assertTrue(function["optimized"])
        self.assertIn("fusion", function["ops"])
        self.assertTrue(function["cases"][0]["has_result"])

    def test_statistics_of_huge_and_of_close_values(self):
        self.write("v.txt", 'value "huge" = f64[2] {-1e308, 1e308} value "close" = f64[2] {1e15, 1000000000000002}')
        huge, close = (value["statistics"] for value in self.report("inspect", "v.txt")["values"])
        self.assertEqual((huge["mean"], huge["deviation"], close["deviation"]), (0, 1e308, 1))

    def test_a_message_that_holds_no_array(self):
        self.write("s.tensor.pbtxt", 'dtype: DT_STRING tensor_shape {} string_val: "hello"')
        self.assertIn('"hello"', self.reprise("inspect", "s.tensor.pbtxt").stdout)
        self.refuses(["inspect", self.write("bad.tensor.pb", b"\x08")], "bad.tensor.pb")

    def test_names_stay_text(self):
        self.write("m.hlo.pb", protos.unary("abs", name=b"\x1b]0;owned\x07\xff"))
        self.assertNotIn("\x1b", self.reprise("inspect", "m.hlo.pb").stdout)
        self.assertIn("owned", self.report("inspect", "m.hlo.pb")["functions"][0]["name"])


if __name__ == "__main__":
    unittest.main()
