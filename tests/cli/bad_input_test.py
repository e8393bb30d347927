"""Every command that reads a module refuses a bad one with the place and the cause."""

import unittest

import protos
from harness import PROGRAMS, CommandTest
from protos import field, hlo, instruction, parameter, shape, snapshot, vector

X = parameter(1, "x", shape(2))

UNRUNNABLE = """ENTRY main {
  start = token[] after-all()
  x = f32[] constant(1)
  sent = token[] outfeed(x, start), outfeed_shape=f32[]
  a = f32[] custom-call(x), custom_call_target="first_mystery"
  b = f32[] custom-call(a), custom_call_target="second_mystery"
  ROOT c = f32[] teleport(b)
}"""


class BadInput(CommandTest):
    def all_refuse(self, name, content, *phrases, status=2, commands=("run", "bench", "inspect", "replay")):
        self.write(name, content)
        for command in commands:
            message = self.reprise(command, name, status=status).stderr
            for phrase in (name, *phrases):
                self.assertRegex(message, phrase)

    def refuse_module(self, module, *phrases):
        self.all_refuse("bad.snapshot.pb", snapshot(module, [vector(1, 2)], None), *phrases)

    def test_a_file_that_is_cut_off(self):
        whole = (PROGRAMS / "policy_net.snapshot.pb").read_bytes()
        for size in (1, 100, len(whole) // 2, len(whole) - 1):
            self.all_refuse("cut.snapshot.pb", whole[:size], "cut off|ends|past the end")
        self.all_refuse("empty.snapshot.pb", b"", "no module|empty")

    def test_a_foreign_file(self):
        for name in ("photo.snapshot.pb", "photo.rpb", "photo.hlo", "photo.txt", "photo.png"):
            self.all_refuse(name, b"\x89PNG\r\n\x1a\n" + bytes(range(256)))

    def test_an_operand_that_does_not_exist(self):
        self.refuse_module(hlo(X, instruction(2, "lost", "negate", shape(2), [77])), "lost", "77")

    def test_a_cycle(self):
        cycle = instruction(2, "hen", "negate", shape(2), [3]), instruction(3, "egg", "negate", shape(2), [2])
        self.refuse_module(hlo(X, *cycle), "hen|egg", "cycle|itself")

    def test_an_attribute_out_of_range(self):
        self.refuse_module(hlo(X, instruction(2, "flipped", "reverse", shape(2), [1]) + field(14, 9)), "flipped", "9")

    def test_nesting_past_the_limit(self):
        deep = shape(2)
        for _ in range(5000):
            deep = field(2, protos.TUPLE) + field(4, deep)
        self.refuse_module(hlo(parameter(1, "x", deep)), "512")
        self.all_refuse("deep.hlo", f"ENTRY e {{ ROOT x = {'(' * 5000}f32[]{')' * 5000} parameter(0) }}", "512")

    def test_parameters_that_do_not_start_at_zero(self):
        a, b = parameter(1, "first", shape(2), 1), parameter(2, "second", shape(2), 2)
        self.refuse_module(hlo(a, b, instruction(3, "sum", "add", shape(2), [1, 2])), "first|second", "parameter")

    def test_a_shape_that_is_declared_wrongly(self):
        wide = parameter(1, "x", shape(1, element_type=protos.F64))
        self.refuse_module(hlo(wide, instruction(2, "total", "add", shape(), [1, 1])), "total", r"f64\[1\]", r"f32\[\]")

    def test_arguments_that_do_not_fit_the_module(self):
        self.refuse_module(protos.unary("abs", size=3), r"f32\[3\]", r"f32\[2\]")

    def test_all_that_cannot_run_is_named_before_anything_runs(self):
        text = f"function {{ module {{ {UNRUNNABLE} }} case {{ }} }}"
        names = "first_mystery", "second_mystery", "teleport"
        self.all_refuse("odd.txt", text, *names, status=3, commands=("run", "bench", "replay"))
        self.assertEqual(self.reprise("run", "odd.txt", status=3).stdout, "")
        for name in names:
            self.assertIn(name, self.reprise("inspect", "odd.txt").stdout)

    def test_a_flipped_byte_in_a_bundle(self):
        self.reprise("convert", PROGRAMS / "policy_net.snapshot.pb", "good.rpb")
        damaged = bytearray((self.folder / "good.rpb").read_bytes())
        damaged[len(damaged) // 2] ^= 1
        self.all_refuse("damaged.rpb", bytes(damaged), "checksum")


if __name__ == "__main__":
    unittest.main()
