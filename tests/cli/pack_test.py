"""reprise pack and reprise unpack."""

import unittest

from harness import PROGRAMS, ROOT, CommandTest

DATA = ROOT / "tests" / "data" / "bundle"
MODEL = """HloModule model
ENTRY main {
  x = f32[2] parameter(0)
  w = f32[2] parameter(1)
  total = f32[2] parameter(2)
  y = f32[2] multiply(x, w), metadata={op_name="secret_layer" source_file="/home/ada/secret.py" source_line=3}
  sum = f32[2] add(total, y)
  ROOT out = (f32[2], f32[2]) tuple(y, sum)
}
"""
STORED = ["--constants", "weights.safetensors", "--resources", "total=f32[2] {0, 0}", "--result-names", "y,total"]


class Pack(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("model.hlo", MODEL)
        self.reprise("pack", "w=f32[2] {2, 3}", "-o", "weights.safetensors")

    def text_of(self, *words):
        return self.reprise("pack", *words, "-o", "-").stdout

    def test_a_module_with_weights_state_and_cases(self):
        self.reprise("pack", "model.hlo", *STORED, "-o", "model.rpb")
        self.reprise("pack", "x=f32[2] {1, 1}", "y=f32[2] {2, 3}", "-o", "inputs.npz")
        self.refuses(["pack", "model.rpb", "inputs.npz", "-o", "-"], "all results or none", "'total'")
        result = ["--result", "(f32[2] {2, 3}, f32[2] {2, 3})", "--case", "ones", "--exact"]
        self.reprise("pack", "model.rpb", "f32[2] {1, 1}", *result, "-o", "model.rpb", "--force")
        self.reprise("pack", "model.rpb", "x=f32[2] {5, 5}", "total=f32[2] {1, 1}", "-o", "model.rpb", "--force")
        text = self.text_of("model.rpb")
        self.assertIn('constant "w" at 1 = f32[2] {2, 3}\n  resource "total" at 2 becomes "total" =', text)
        self.assertIn('case "ones" {\n    tolerance exact\n    argument "x" = f32[2] {1, 1}\n    result', text)
        self.assertIn('case "1" {\n    argument "x" = f32[2] {5, 5}\n    argument "total" =', text)
        report = self.report("replay", "model.rpb", "--backend", "interp")
        self.assertEqual((report["passed"], report["unchecked"]), (1, 1))

    def test_results_by_name(self):
        text = self.text_of("model.hlo", *["f32[2] {1, 1}"] * 3, "result1=f32[2] {2, 2}", "result0=f32[2] {1, 1}")
        self.assertRegex(text, r"result = \(\s*f32\[2\] \{1, 1\},\s*f32\[2\] \{2, 2\}")

    def test_functions_share_their_weights(self):
        self.reprise("pack", "train=model.hlo", "eval=model.hlo", "--function", "train", *STORED, "-o", "a.rpb")
        self.refuses(["pack", "a.rpb", "--constants", "weights.safetensors", "-o", "-"], "--function")
        text = self.text_of("a.rpb", "--function", "eval", "--constants", "weights.safetensors")
        self.assertEqual(text.count('constant "w"'), 2)

    def test_snapshots_become_cases_of_the_module_before_optimization(self):
        text = self.text_of(PROGRAMS / "tiny_add.snapshot.pb", *[PROGRAMS / "tiny_add.opt.snapshot.pb"] * 2)
        self.assertEqual((text.count("function "), text.count("case "), text.count("optimized")), (1, 3, 0))
        self.write("other.hlo", MODEL.replace("multiply", "subtract"))
        self.refuses(["pack", "model.hlo", "other.hlo", "-o", "-"], "other.hlo", "NAME=FILE")

    def test_mistakes_are_named(self):
        for words, phrase in [
            (["weights.safetensors"], "--constants"),
            (["totl=f32[2] {1, 2}"], "did you mean 'total'?"),
            (["--constants", "v=f32[2] {1, 2}"], "no argument is called 'v'"),
            (["--constants", "w=f32[3] {1, 2, 3}"], "f32[3], where f32[2] is needed"),
            (["--resources", "total=f32[2] {0, 0}"], "--becomes 'total=RESULT'"),
            (["--resources", "total=f32[2] {0, 0}", "--becomes", "total=z"], "no result is called 'z'"),
            (["--parameter-names", "a,b"], "2 names for 3 arguments"),
            (["f32[2] {1, 2}"] * 4, "every parameter already has a value"),
            (["--storage", "gzip"], "auto, raw or zstd"),
        ]:
            self.refuses(["pack", "model.hlo", *words, "-o", "a.rpb"], phrase)
        self.refuses(["pack", "model.hlo"], "-o")
        self.assertFalse((self.folder / "a.rpb").exists())

    def test_strip_leaves_no_name_and_the_same_answers(self):
        self.reprise("pack", DATA / "whole.rpb", "--strip", "--storage", "raw", "-o", "shared.rpb")
        content = (self.folder / "shared.rpb").read_bytes()
        for name in b"ada model.py scale step weights counter later written state columns example".split():
            self.assertIn(name, (DATA / "whole.raw.rpb").read_bytes())
            self.assertNotIn(name, content)
        self.assertEqual(self.report("replay", "shared.rpb", "--backend", "interp")["passed"], 3)

    def test_unpack_then_pack_gives_the_same_bytes(self):
        for index, source in enumerate([DATA / "whole.rpb", DATA / "whole.raw.rpb", PROGRAMS / "branches.snapshot.pb"]):
            self.reprise("convert", source, "want.rpb", "--force")
            self.reprise("unpack", "want.rpb", f"parts{index}")
            self.reprise("pack", f"parts{index}", "-o", "got.rpb", "--force")
            self.assertEqual((self.folder / "got.rpb").read_bytes(), (self.folder / "want.rpb").read_bytes())
        self.refuses(["unpack", "want.rpb", "parts0"], "not empty")
        self.refuses(["unpack", "want.rpb"], "name one folder")


if __name__ == "__main__":
    unittest.main()
